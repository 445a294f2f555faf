"""Each webhook with deliveries due has a task of its own, so a dead receiver holds up only itself."""

import asyncio
import logging
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager

from greenroom_common.api.problems import Unavailable
from greenroom_common.api.webhooks import Delivery, Webhook
from greenroom_common.infrastructure import Infrastructure
from greenroom_common.retrying import repeating
from greenroom_orchestrator.webhooks import posting
from greenroom_orchestrator.webhooks.queue import Claimed, DeliveryQueue
from greenroom_orchestrator.webhooks.registry import Registry

log = logging.getLogger(__name__)

POLL_SECONDS = 1.0
AT_ONCE = 16
# Shared out between the webhooks that have work. Each always gets one.
CONNECTIONS = 512


class Sender:
    def __init__(self, registry: Registry, queue: DeliveryQueue, infrastructure: Infrastructure) -> None:
        self._registry, self._queue = registry, queue
        self._secrets, self._egress = infrastructure.secrets, infrastructure.egress
        self._drain_seconds = infrastructure.settings.drain_seconds
        self._lanes: dict[str, asyncio.Task[None]] = {}
        self._wake = asyncio.Event()
        self._draining = False

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        try:
            async with repeating(self._open_lanes, POLL_SECONDS) as self._wake:
                yield
        finally:
            await self._drain()

    def wake(self) -> None:
        self._wake.set()

    async def _open_lanes(self) -> None:
        for webhook_id in await self._queue.webhooks_waiting():
            if webhook_id not in self._lanes:
                self._lanes[webhook_id] = asyncio.create_task(self._work_off(webhook_id))

    async def _work_off(self, webhook_id: str) -> None:
        try:
            while not self._draining and (batch := await self._queue.claim(webhook_id, self._share())):
                await self._send(webhook_id, batch)
            # What arrived since the last claim found this lane still open.
            self.wake()
        except Exception:
            log.exception("Deliveries to %s failed, and will be tried again", webhook_id)
        finally:
            del self._lanes[webhook_id]

    def _share(self) -> int:
        return max(1, min(AT_ONCE, CONNECTIONS // len(self._lanes)))

    async def _send(self, webhook_id: str, batch: Sequence[Claimed]) -> None:
        organisation_id = batch[0].organisation_id
        webhook = await self._registry.find(organisation_id, webhook_id)
        if webhook is None:
            await self._queue.drop(organisation_id, webhook_id)
            return
        attempts = await self._attempts(organisation_id, webhook, batch)
        await self._queue.settle(list(zip(batch, (each.next_attempt_at for each in attempts), strict=True)))
        await self._registry.show(organisation_id, webhook_id, max(reversed(attempts), key=lambda each: each.at))

    async def _attempts(self, organisation_id: str, webhook: Webhook, batch: Sequence[Claimed]) -> list[Delivery]:
        try:
            secret = await self._secrets.signing_secret(organisation_id, webhook.id)
        except Unavailable as error:
            return [posting.outcome(each, None, str(error)) for each in batch]
        return await asyncio.gather(*(posting.attempt(self._egress, webhook.url, secret, each) for each in batch))

    async def _drain(self) -> None:
        self._draining = True
        if self._lanes:
            _, unfinished = await asyncio.wait(self._lanes.values(), timeout=self._drain_seconds)
            for lane in unfinished:
                lane.cancel()
            await asyncio.gather(*unfinished, return_exceptions=True)
