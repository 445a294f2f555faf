from collections.abc import Mapping
from urllib.parse import quote

import httpx2
from pydantic import JsonValue
from pydantic_core import to_json

from greenroom_common.api.tools import Tool
from greenroom_common.egress.client import why_unreachable
from greenroom_executor.domain.functions import URL_PLACEHOLDER, Arguments, ToolFailed


async def call_action(http: httpx2.AsyncClient, tool: Tool, headers: Mapping[str, str], arguments: Arguments) -> str:
    """Sent once. A redirect is not followed, because that would be a second request."""
    assert tool.url is not None
    rest = {name: value for name, value in arguments.items() if name not in URL_PLACEHOLDER.findall(tool.url)}
    try:
        url = httpx2.URL(URL_PLACEHOLDER.sub(lambda found: _path_value(found[1], arguments), tool.url))
        if tool.method in {"GET", "DELETE"}:
            # What the tool's own URL fixes is not the model's to change.
            query = {name: _as_text(value) for name, value in rest.items() if name not in url.params}
            response = await http.request(tool.method, url.copy_merge_params(query) if query else url, headers=headers)
        else:
            response = await http.request(tool.method, url, headers=headers, json=rest)
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        raise ToolFailed(f"The call failed: {why_unreachable(error)}.") from None
    if not response.is_success:
        raise ToolFailed(f"The server answered {response.status_code}: {response.text}")
    return response.text or f"The server answered {response.status_code}."


def _path_value(name: str, arguments: Arguments) -> str:
    text = _as_text(arguments.get(name))
    if text in {"", ".", ".."}:
        raise ToolFailed(f"The argument {name} is missing or not valid. Nothing was called.")
    return quote(text, safe="")


def _as_text(value: JsonValue) -> str:
    return value if isinstance(value, str) else "" if value is None else to_json(value).decode()
