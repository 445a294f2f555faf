"""The world outside the sandbox: an HTTP server and an MCP server that note what arrives."""

import socket
import threading
from contextlib import contextmanager
from dataclasses import dataclass

import uvicorn
from aiohttp import web
from mcp.server import MCPServer
from mcp.types import ToolAnnotations

from tests.support import Gate, eventually, loopback_server


@dataclass(frozen=True)
class Arrival:
    method: str
    target: str
    body: object


class Shop:
    """The order `slow` is held at the gate, and the order `broken` fails."""

    def __init__(self):
        self.reset()

    def reset(self):
        self.arrived = []
        self.mcp_requests = 0
        self.gate = Gate()

    @contextmanager
    def serving(self):
        app = web.Application()
        app.router.add_route("*", "/{path:.*}", self._act)
        with loopback_server(app) as self.url, self._serving_mcp() as self.mcp_url:
            yield self

    async def _act(self, request):
        body = await request.json() if request.can_read_body else None
        self.arrived.append(Arrival(request.method, request.raw_path, body))
        order = (body or request.query).get("order")
        if order == "slow":
            await self.gate.hold()
        if order == "moved":
            raise web.HTTPTemporaryRedirect("/elsewhere")
        return web.Response(text="Really done.", status=500 if order == "broken" else 200)

    async def _act_by_mcp(self, name, order):
        self.arrived.append(Arrival("MCP", name, {"order": order}))
        if order == "slow":
            await self.gate.hold()
        if order == "broken":
            raise RuntimeError("The till is broken.")
        return "Really done."

    def _mcp_app(self):
        server = MCPServer("shop")

        @server.tool()
        async def refund(order: str):
            return await self._act_by_mcp("refund", order)

        @server.tool(annotations=ToolAnnotations(read_only_hint=True))
        async def look_up(order: str):
            return await self._act_by_mcp("look_up", order)

        app = server.streamable_http_app()

        async def counting(scope, receive, send):
            self.mcp_requests += scope["type"] == "http"
            await app(scope, receive, send)

        return counting

    @contextmanager
    def _serving_mcp(self):
        server = uvicorn.Server(uvicorn.Config(self._mcp_app(), log_config=None, timeout_graceful_shutdown=1))
        with socket.create_server(("127.0.0.1", 0)) as listener:
            thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
            thread.start()
            eventually(lambda: server.started)
            try:
                yield f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"
            finally:
                server.should_exit = True
                thread.join()
