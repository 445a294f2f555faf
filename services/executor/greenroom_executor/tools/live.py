"""What each kind of tool does when it is live. Only the sandbox may import this."""

import asyncio

from pydantic_core import to_json

from greenroom_common.api.tools import RemoteTool, Tool
from greenroom_common.caching import Once
from greenroom_common.digests import digest
from greenroom_executor.domain.functions import Arguments, Function, ToolFailed
from greenroom_executor.domain.replies import unavailable
from greenroom_executor.scene import Scene
from greenroom_executor.tools import http_action, web
from greenroom_executor.tools.knowledge import Knowledge
lazy from greenroom_executor.tools import mcp_connection  # the SDK takes half a second to import

CACHED_INDEXES = 16
CACHED_LISTINGS = 256


class LiveTools:
    def __init__(self) -> None:
        self._by_revision: Once[tuple[str, str], Knowledge] = Once(CACHED_INDEXES)
        self._by_content: Once[tuple[str, str], Knowledge] = Once(CACHED_INDEXES)
        self._listings: Once[tuple[str, str, str], list[RemoteTool]] = Once(CACHED_LISTINGS)

    async def remote_tools(self, scene: Scene, tool: Tool) -> list[RemoteTool]:
        """A server is asked for its tools once for a run, and not at all if the agent lists them."""
        if tool.kind != "mcp" or tool.tools:
            return tool.tools
        return await self._listings.get((scene.run_id, scene.agent_ref, tool.name), lambda: self._list(scene, tool))

    async def call(self, scene: Scene, function: Function, arguments: Arguments) -> str:
        tool, egress = function.tool, scene.infrastructure.egress
        match tool.kind, function.operation:
            case "knowledge", "search":
                return await asyncio.to_thread((await self.knowledge(scene)).search, str(arguments["query"]))
            case "knowledge", _:
                return (await self.knowledge(scene)).browse(arguments.get("document"), arguments.get("page"))
            case "web_search", "search":
                provider = scene.infrastructure.settings.search_url or ""
                hits = await web.search(egress.client("operator"), provider, str(arguments["query"]))
                scene.progress.found_urls += [hit["url"] for hit in hits]
                return to_json(hits).decode()
            case "web_search", _:
                if arguments["url"] not in scene.progress.found_urls:
                    raise ToolFailed("Only a page that the search found can be read.")
                return await web.read_page(egress.client("model"), str(arguments["url"]))
        assert tool.url is not None
        headers = await scene.credentials.headers(tool.url, tool.headers)
        if function.operation is None:
            return await http_action.call_action(egress.client("tenant"), tool, headers, arguments)
        return await mcp_connection.call_tool(egress.client("tenant"), tool.url, headers, function.operation, arguments)

    async def knowledge(self, scene: Scene) -> Knowledge:
        """Built once for a revision, and shared by revisions that differ only in other things."""
        documents = scene.agent.knowledge

        async def find_or_build() -> Knowledge:
            content = await asyncio.to_thread(lambda: digest(to_json(documents)))
            return await self._by_content.get(
                (scene.organisation_id, content), lambda: asyncio.to_thread(Knowledge, documents)
            )

        return await self._by_revision.get((scene.organisation_id, scene.agent_ref), find_or_build)

    async def _list(self, scene: Scene, tool: Tool) -> list[RemoteTool]:
        assert tool.url is not None
        headers = await scene.credentials.headers(tool.url, tool.headers)
        try:
            async with asyncio.timeout(tool.timeout_seconds):
                tools = await mcp_connection.list_tools(scene.infrastructure.egress.client("tenant"), tool.url, headers)
        except (ToolFailed, TimeoutError) as error:
            cause = scene.credentials.redact(str(error))[:500] or "It did not answer in time."
            raise unavailable(
                f"The tools of the connection {tool.name} could not be listed. {cause} "
                "Check its `url` and `headers`, or list them under its `tools`."
            ) from None
        return [RemoteTool.model_validate_json(scene.credentials.redact(each.model_dump_json())) for each in tools]
