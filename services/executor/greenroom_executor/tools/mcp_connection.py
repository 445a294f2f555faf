"""MCP over streamable HTTP, by the official SDK, on a client that is under the egress policy."""

from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager

import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from pydantic_core import to_json

from greenroom_common.api.tools import RemoteTool
from greenroom_common.egress.client import why_unreachable
from greenroom_executor.domain.functions import Arguments, ToolFailed

MOST_TOOLS = 100


async def list_tools(http: httpx2.AsyncClient, url: str, headers: Mapping[str, str]) -> list[RemoteTool]:
    tools: list[RemoteTool] = []
    cursor = None
    async with _connected(http, url, headers) as client:
        while len(tools) <= MOST_TOOLS:
            page = await client.list_tools(cursor=cursor)
            tools += (
                RemoteTool(name=each.name, description=(each.description or "")[:4000], parameters=each.input_schema)
                for each in page.tools
            )
            if not (cursor := page.next_cursor):
                break
    if len(tools) > MOST_TOOLS:
        raise ToolFailed(f"It has more than {MOST_TOOLS} tools; name those that the agent has under `tools`.")
    return tools


async def call_tool(
    http: httpx2.AsyncClient, url: str, headers: Mapping[str, str], name: str, arguments: Arguments
) -> str:
    async with _connected(http, url, headers) as client:
        # The session's own call: the client's would send it again when the server asks for more input.
        result = await client.session.call_tool(name, arguments)
    text = "\n".join(part.text if part.type == "text" else f"[{part.type}]" for part in result.content)
    text = text or to_json(result.structured_content).decode()
    if result.is_error:
        raise ToolFailed(text)
    return text


@asynccontextmanager
async def _connected(http: httpx2.AsyncClient, url: str, headers: Mapping[str, str]) -> AsyncIterator[Client]:
    statuses: list[int] = []

    async def note_status(response: httpx2.Response) -> None:
        statuses.append(response.status_code)

    http.headers.update(headers)
    http.event_hooks["response"].append(note_status)
    try:
        async with Client(streamable_http_client(url, http_client=http), validate_tool_results=False) as client:
            yield client
    except Exception as error:  # the SDK raises many kinds, some in groups
        cause: BaseException = error
        while isinstance(cause, BaseExceptionGroup):
            cause = cause.exceptions[0]
        why = why_unreachable(cause) if isinstance(cause, httpx2.HTTPError) else str(cause)
        if statuses and statuses[-1] >= 400:
            why = f"it answered {statuses[-1]}"
        raise ToolFailed(f"The MCP server failed: {why}.") from None
