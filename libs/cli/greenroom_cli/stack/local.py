"""The whole stack in this process, on a thread of its own."""

import asyncio
import socket
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from importlib import import_module

import uvloop
from pydantic import SecretStr

from greenroom_cli.errors import UsageError
from greenroom_cli.programs.mongod import mongod
from greenroom_cli.stack.home import Home
from greenroom_common.settings import Settings
lazy from greenroom_cli.stack.hosting import all_services

# Whatever is cut off is taken up at the next start, and nobody wants to wait at a terminal.
DRAIN_SECONDS = 3


def listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError) as error:
        raise UsageError(f"Cannot listen on {host} port {port}: {error}. Choose another with --port.") from None


def url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


@contextmanager
def with_storage(home: Home, settings: Settings) -> Iterator[Settings]:
    """The settings of a local stack, with a mongod of its own unless one is set."""
    with ExitStack() as stack:
        url = settings.mongo_url or SecretStr(stack.enter_context(mongod(home.folder / "mongo")))
        yield settings.model_copy(
            update={
                "mongo_url": url,
                "local_key": home.key(),
                "secret_keys": settings.secret_keys or [home.secret_key()],
                "drain_seconds": DRAIN_SECONDS,
            }
        )


@contextmanager
def local_stack(home: Home, settings: Settings, listener: socket.socket) -> Iterator[None]:
    with ExitStack() as stack:
        with ThreadPoolExecutor(1) as importer:  # while mongod starts
            importer.submit(import_module, "greenroom_gateway.main")
            settings = stack.enter_context(with_storage(home, settings))
        started: Future[Callable[[], object]] = Future()
        thread = threading.Thread(target=lambda: uvloop.run(_host(settings, listener, started)), daemon=True)
        thread.start()
        try:
            started.result()
            yield
        finally:
            # After an early Ctrl-C this waits for the start: services that outlive mongod would hold up the exit.
            if started.exception() is None:
                stop = started.result()
                stop()
            thread.join()


async def _host(settings: Settings, listener: socket.socket, started: Future[Callable[[], object]]) -> None:
    stop, loop = asyncio.Event(), asyncio.get_running_loop()
    try:
        async with all_services(settings, listener):
            started.set_result(lambda: loop.call_soon_threadsafe(stop.set))
            await stop.wait()
    except Exception as error:
        if started.done():
            raise
        started.set_exception(UsageError(f"The stack could not start: {error}"))
