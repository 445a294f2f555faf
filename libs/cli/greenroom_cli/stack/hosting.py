"""Wires services into this process."""

import asyncio
import gc
import resource
import signal
import socket
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from importlib import import_module

from greenroom_cli.stack.services import SERVICES
from greenroom_common import web
from greenroom_common.bus.memory import MemoryBus
from greenroom_common.bus.port import Bus
from greenroom_common.dispatch import DirectServices, Handlers
from greenroom_common.infrastructure import Infrastructure, connected
from greenroom_common.settings import Settings

OPEN_FILES = 10_000
CALL_MODELS = {"executor", "judge", "forecaster"}


@asynccontextmanager
async def all_services(settings: Settings, listener: socket.socket) -> AsyncIterator[None]:
    from greenroom_gateway.main import wired_app

    async with AsyncExitStack() as stack:
        infrastructure = await stack.enter_async_context(connected(settings, _bus(settings)))
        handlers = await _start(stack, infrastructure, [name for name in SERVICES if name != "gateway"])
        app = await wired_app(infrastructure, DirectServices(handlers))
        async with web.serving(app, listener, grace_seconds=1):
            _spare_the_collector()
            yield


@asynccontextmanager
async def one_service(name: str, settings: Settings, listener: socket.socket) -> AsyncIterator[None]:
    from greenroom_common.internal_http import HttpServices, internal_app

    assert settings.internal_key is not None
    key = settings.internal_key.get_secret_value()
    async with AsyncExitStack() as stack:
        infrastructure = await stack.enter_async_context(connected(settings, _bus(settings)))
        if name == "gateway":
            from greenroom_gateway.main import wired_app

            services = HttpServices(settings.service_urls, key)
            stack.push_async_callback(services.close)
            app = await wired_app(infrastructure, services)
        else:
            app = internal_app(await _start(stack, infrastructure, [name]), key)
        async with web.serving(app, listener):
            _spare_the_collector()
            yield


async def until_told_to_stop() -> None:
    stop, loop = asyncio.Event(), asyncio.get_running_loop()
    for number in (signal.SIGINT, signal.SIGTERM):
        loop.add_signal_handler(number, stop.set)
    await stop.wait()


async def _start(stack: AsyncExitStack, infrastructure: Infrastructure, names: list[str]) -> Handlers:
    handlers: Handlers = {}
    _allow_many_connections()
    if CALL_MODELS & set(names) and infrastructure.settings.has_model_endpoint:
        stack.callback(asyncio.create_task(infrastructure.models.warm_up()).cancel)
    for name in sorted(names, key=lambda each: each != "orchestrator"):  # it stops last, to hear the others out
        running = import_module(f"greenroom_{name}.main").running(infrastructure)
        handlers = {**handlers, **await stack.enter_async_context(running)}
    await infrastructure.bus.start()
    stack.push_async_callback(infrastructure.bus.stop_consuming)
    return handlers


def _bus(settings: Settings) -> Bus:
    if settings.kafka_url is None:
        return MemoryBus()
    from greenroom_common.bus.kafka import KafkaBus

    return KafkaBus(settings)


def _allow_many_connections() -> None:
    """Each call in flight is a socket, and many systems start a process with room for about a thousand."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 < soft < OPEN_FILES:
        resource.setrlimit(resource.RLIMIT_NOFILE, (OPEN_FILES if hard < 0 else min(OPEN_FILES, hard), hard))


def _spare_the_collector() -> None:
    """Start-up leaves a few hundred thousand lasting objects, which every full collection would visit."""
    gc.freeze()
    gc.set_threshold(20_000, 20, 50)
