"""Wires services into this process."""

import asyncio
import gc
import resource
import signal
import socket
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from importlib import import_module

from greenroom_cli.stack.front import with_console
from greenroom_cli.stack.local import url_of
from greenroom_cli.stack.services import SERVICES
from greenroom_common import metrics, web
from greenroom_common.bus.memory import MemoryBus
from greenroom_common.bus.port import Bus
from greenroom_common.dispatch import DirectServices, Handlers
from greenroom_common.health import Health
from greenroom_common.infrastructure import Infrastructure, connected
from greenroom_common.settings import Settings
lazy from greenroom_common.bus.kafka import KafkaBus
lazy from greenroom_common.internal_http import HttpServices, internal_app
lazy from greenroom_common.metrics_http import metrics_app
lazy from greenroom_console.main import console_app
lazy from greenroom_gateway.main import wired_app
lazy from greenroom_orchestrator.dead_letters import DeadLetters

OPEN_FILES = 10_000


@asynccontextmanager
async def all_services(settings: Settings, listener: socket.socket) -> AsyncIterator[None]:
    async with AsyncExitStack() as stack:
        infrastructure = await stack.enter_async_context(connected(settings, bus_for(settings)))
        handlers = await start_behind_the_gateway(stack, infrastructure)
        app = await wired_app(infrastructure, DirectServices(handlers))
        Health(infrastructure.database, infrastructure.bus).add_probes(app)
        async with web.serving(with_console(app, settings, url_of(listener)), listener, grace_seconds=1):
            _spare_the_collector()
            yield


@asynccontextmanager
async def one_service(
    name: str, settings: Settings, listener: socket.socket, metrics_listener: socket.socket | None = None
) -> AsyncIterator[None]:
    assert settings.internal_key is not None
    key = settings.internal_key.get_secret_value()
    async with AsyncExitStack() as stack:
        infrastructure = await stack.enter_async_context(connected(settings, bus_for(settings)))
        health = Health(infrastructure.database, infrastructure.bus)
        if metrics_listener:
            await _serve_metrics(stack, name, infrastructure, metrics_listener)
        # Entered before the service, and so left after it: probes are answered for as long as it drains.
        farewell = await stack.enter_async_context(AsyncExitStack())
        same_port = farewell.enter_context(listener.dup())
        if name == "gateway":
            services = HttpServices(settings.url_of, key)
            stack.push_async_callback(services.close)
            app = await wired_app(infrastructure, services)
        else:
            app = internal_app(await _start(stack, infrastructure, [name]), key)
        health.add_probes(app)
        served = with_console(app, settings, url_of(listener)) if name == "gateway" and settings.local else app
        async with health.watching(), web.serving(served, listener):
            _spare_the_collector()
            yield
            health.draining = True
            await farewell.enter_async_context(web.serving(health.draining_app(), same_port, grace_seconds=1))


@asynccontextmanager
async def the_console(settings: Settings, listener: socket.socket) -> AsyncIterator[None]:
    """Unlike the other services, it needs neither MongoDB nor Kafka."""
    async with web.serving(console_app(settings, settings.url_of("gateway")), listener):
        yield


async def start_behind_the_gateway(stack: AsyncExitStack, infrastructure: Infrastructure) -> Handlers:
    return await _start(stack, infrastructure, [name for name in SERVICES if name != "gateway"])


async def until_told_to_stop() -> None:
    stop, loop = asyncio.Event(), asyncio.get_running_loop()
    for number in (signal.SIGINT, signal.SIGTERM):
        loop.add_signal_handler(number, stop.set)
    await stop.wait()


async def _start(stack: AsyncExitStack, infrastructure: Infrastructure, names: list[str]) -> Handlers:
    handlers: Handlers = {}
    _allow_many_connections()
    for name in sorted(names, key=lambda each: each != "orchestrator"):  # it stops last, to hear the others out
        running = import_module(f"greenroom_{name}.main").running(infrastructure)
        handlers = {**handlers, **await stack.enter_async_context(running)}
    await infrastructure.bus.start()
    stack.push_async_callback(infrastructure.bus.stop_consuming)
    return handlers


async def _serve_metrics(
    stack: AsyncExitStack, name: str, infrastructure: Infrastructure, listener: socket.socket
) -> None:
    await stack.enter_async_context(web.serving(metrics_app(name), listener, grace_seconds=1))
    if name == "orchestrator":
        stack.enter_context(metrics.DEAD_LETTERS_HELD.read_from(DeadLetters(infrastructure.database).count))


def bus_for(settings: Settings) -> Bus:
    if settings.kafka_url is None:
        return MemoryBus()
    return KafkaBus(settings)


def _allow_many_connections() -> None:
    """Each call in flight is a socket, and many systems start a process with room for about a thousand."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 < soft < OPEN_FILES:
        resource.setrlimit(resource.RLIMIT_NOFILE, (OPEN_FILES if hard < 0 else min(OPEN_FILES, hard), hard))


def _spare_the_collector() -> None:
    """Start-up leaves a few hundred thousand lasting objects, which every full collection would visit."""
    gc.freeze()
