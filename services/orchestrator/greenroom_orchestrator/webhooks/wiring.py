from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from greenroom_common.bus.consuming import consume
from greenroom_common.bus.topics import RUN_EVENTS
from greenroom_common.infrastructure import Infrastructure
from greenroom_orchestrator.webhooks.matching import Matcher
from greenroom_orchestrator.webhooks.queue import DeliveryQueue
from greenroom_orchestrator.webhooks.registry import Registry
from greenroom_orchestrator.webhooks.sending import Sender


@asynccontextmanager
async def delivering(infrastructure: Infrastructure) -> AsyncIterator[Registry]:
    queue = DeliveryQueue(infrastructure.database)
    registry = Registry(infrastructure.database, infrastructure.secrets, queue)
    sender = Sender(registry, queue, infrastructure)
    await queue.prepare()
    consume(infrastructure.bus, RUN_EVENTS, "webhooks", Matcher(registry, queue, sender.wake).on_events)
    async with sender.running():
        yield registry
