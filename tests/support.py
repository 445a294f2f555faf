"""Waiting on conditions, loopback servers, and short ways to build test data."""

import asyncio
import threading
import time
from contextlib import contextmanager

from aiohttp import web

from greenroom import Message, ReplayTest

PATIENCE = 60


def eventually(condition, seconds=PATIENCE):
    """Returns the condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.01)
    return value


@contextmanager
def loopback_server(app):
    """Serves an aiohttp application on a thread, and yields its URL."""
    loop = asyncio.new_event_loop()
    thread = threading.Thread(target=loop.run_forever, daemon=True)
    thread.start()
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.01, handler_cancellation=True)

    def call(coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, loop).result()

    call(runner.setup())
    call(web.TCPSite(runner, "127.0.0.1", 0, backlog=1024).start())
    try:
        yield f"http://127.0.0.1:{runner.addresses[0][1]}"
    finally:
        call(runner.cleanup())
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()


class Gate:
    """Holds a server's replies back until the test opens it."""

    def __init__(self):
        self.arrived = 0
        self._open = threading.Event()

    async def hold(self):
        self.arrived += 1
        while not self._open.is_set():  # noqa: ASYNC110 - it is opened from another thread
            await asyncio.sleep(0.005)

    def wait_for(self, arrivals):
        eventually(lambda: self.arrived >= arrivals)

    def open(self):
        self._open.set()


def replay(message="Are you open on Saturday?", expectation="Says that we are open.", **fields):
    return ReplayTest(conversation=[Message(role="customer", text=message)], expectation=expectation, **fields)
