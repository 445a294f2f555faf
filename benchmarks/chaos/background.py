"""One event loop on a thread, for the servers and Kafka clients of code that otherwise blocks."""

import asyncio
import threading
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager
from typing import Any

from aiohttp import web


class Background:
    def __init__(self, loop: asyncio.AbstractEventLoop) -> None:
        self._loop = loop

    def run[Done](self, work: Coroutine[Any, Any, Done]) -> Done:
        return asyncio.run_coroutine_threadsafe(work, self._loop).result()

    def call(self, action: Callable[[], object]) -> None:
        self._loop.call_soon_threadsafe(action)

    @contextmanager
    def serving(self, app: web.Application) -> Iterator[str]:
        runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)
        self.run(runner.setup())
        try:
            self.run(web.TCPSite(runner, "127.0.0.1", 0, backlog=1024).start())
            yield f"http://127.0.0.1:{runner.addresses[0][1]}"
        finally:
            self.run(runner.cleanup())


@contextmanager
def background() -> Iterator[Background]:
    loop, stop = asyncio.new_event_loop(), asyncio.Event()

    def host() -> None:
        with asyncio.Runner(loop_factory=lambda: loop) as runner:
            runner.run(stop.wait())

    thread = threading.Thread(target=host, daemon=True)
    thread.start()
    try:
        yield Background(loop)
    finally:
        loop.call_soon_threadsafe(stop.set)
        thread.join()
