"""From the run-events topic to the queue of deliveries."""

from collections.abc import Callable

from cachetools import LRUCache

from greenroom_common import clock
from greenroom_common.api.events import CaseFinishedEvent, RunEvent
from greenroom_common.bus.topics import RETENTION
from greenroom_orchestrator.webhooks.queue import DeliveryQueue
from greenroom_orchestrator.webhooks.registry import Registry

REMEMBERED_RUNS = 10_000


class Matcher:
    def __init__(self, registry: Registry, queue: DeliveryQueue, wake: Callable[[], None]) -> None:
        self._registry, self._queue, self._wake = registry, queue, wake
        # Runs whose cases no webhook asked for. They cost a read at their start and their end, and none between.
        self._unheard: LRUCache[str, bool] = LRUCache(REMEMBERED_RUNS)

    async def on_events(self, events: list[RunEvent]) -> None:
        # The queue has forgotten whether it delivered an older one, which can only be a replay for analysts.
        oldest = clock.now() - RETENTION
        events = [
            each
            for each in events
            if each.time > oldest and not (isinstance(each, CaseFinishedEvent) and self._unheard.get(each.subject))
        ]
        if not events:
            return
        organisation_ids = list({each.data.organisation_id for each in events})
        webhooks = dict(zip(organisation_ids, await self._registry.of(organisation_ids), strict=True))
        wanted = []
        for event in events:
            own = webhooks[event.data.organisation_id]
            self._unheard[event.subject] = not any("greenroom.case.finished.v1" in each.event_types for each in own)
            wanted += [
                (each.id, event) for each in own if event.type in each.event_types and event.time >= each.created_at
            ]
        if wanted:
            await self._queue.add(wanted)
            self._wake()
