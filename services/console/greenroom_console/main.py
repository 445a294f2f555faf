from importlib import import_module
from pkgutil import iter_modules

from anyio.to_thread import current_default_thread_limiter
from fastapi import Response
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from greenroom.files import FILE_BYTES
from greenroom.transport import Transport
from greenroom_common import web
from greenroom_common.settings import Settings
from greenroom_console import pages
from greenroom_console.guards import guarded
from greenroom_console.refusals import explain_refusals
from greenroom_console.rendering import FOLDER
from greenroom_console.seals import Seals
from greenroom_console.visit import Console

# A page holds a thread while it waits, and trying a test can take minutes. The client has as many connections.
THREADS = 100


def console_app(settings: Settings, gateway_url: str) -> ASGIApp:
    """Call it on the event loop that will serve it."""
    current_default_thread_limiter().total_tokens = THREADS
    # Unobserved, because addresses here hold search words and sign-in codes. The gateway traces what the console asks.
    app = web.application(openapi_url=None, observed=False, max_body_size=FILE_BYTES + 2**16)
    app.state.console = Console(settings, Transport(gateway_url, "nobody"), Seals(settings))
    for module in iter_modules(pages.__path__, f"{pages.__name__}."):
        app.include_router(import_module(module.name).router)
    app.mount("/static", StaticFiles(directory=FOLDER / "static"))
    explain_refusals(app)

    @app.get("/healthz")
    @app.get("/readyz")
    async def answering() -> Response:
        return Response('{"status":"ok"}', media_type="application/json")

    return guarded(app)
