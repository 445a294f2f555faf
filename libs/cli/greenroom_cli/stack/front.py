"""A local stack's one port: the API under its own paths, and the console everywhere else."""

from functools import cache

from starlette.types import ASGIApp, Receive, Scope, Send

from greenroom_common.settings import Settings
lazy from greenroom_console.main import console_app

_GATEWAYS = {"v1", "openapi.json", "healthz", "readyz"}


def with_console(gateway: ASGIApp, settings: Settings, own_url: str) -> ASGIApp:
    @cache
    def console() -> ASGIApp:
        """Loaded at the first visit, so that a command that shows no page does not wait for it."""
        return console_app(settings, own_url)

    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        app = gateway if scope["path"].removeprefix("/").partition("/")[0] in _GATEWAYS else console()
        await app(scope, receive, send)

    return serve
