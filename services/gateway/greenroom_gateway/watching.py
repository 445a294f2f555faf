"""Live progress. Watchers who stand at the same place in a run share one read of it."""

import asyncio
from collections.abc import AsyncIterator
from dataclasses import dataclass

from fastapi.sse import format_sse_event

from greenroom_common.api.events import RunFinishedEvent
from greenroom_common.requests.base import Services
from greenroom_common.requests.orchestrator import AwaitEvents

KEEP_ALIVE = b": waiting\n\n"
# Lets events gather, and lets watchers who were a little apart meet at the same place.
PAUSE_SECONDS = 0.03


@dataclass(frozen=True, slots=True)
class _Chunk:
    wire: bytes
    last: int
    final: bool


class Watching:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._reads: dict[tuple[str, str, int], asyncio.Task[_Chunk]] = {}

    async def stream(self, organisation_id: str, run_id: str, after: int) -> AsyncIterator[bytes]:
        while True:
            place = (organisation_id, run_id, after)
            if place not in self._reads:
                self._reads[place] = asyncio.create_task(self._read(*place))
            chunk = await asyncio.shield(self._reads[place])
            yield chunk.wire
            if chunk.final:
                return
            after = chunk.last

    async def _read(self, organisation_id: str, run_id: str, after: int) -> _Chunk:
        try:
            if after:
                await asyncio.sleep(PAUSE_SECONDS)
            events = await self._services.ask(AwaitEvents(organisation_id=organisation_id, run_id=run_id, after=after))
        finally:
            del self._reads[organisation_id, run_id, after]
        if not events:
            return _Chunk(KEEP_ALIVE, after, final=False)
        wire = b"".join(
            format_sse_event(data_str=event.model_dump_json(), event=event.type, id=str(event.data.sequence))
            for event in events
        )
        return _Chunk(wire, events[-1].data.sequence, isinstance(events[-1], RunFinishedEvent))
