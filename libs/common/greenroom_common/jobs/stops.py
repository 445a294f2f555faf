"""Stop markers. They are stored, so a stop holds whichever replica hears of it, and in whatever order."""

import asyncio
from collections.abc import AsyncIterator, Awaitable
from contextlib import asynccontextmanager

from greenroom_common import clock
from greenroom_common.api.runs import StopMode
from greenroom_common.batching import Batcher
from greenroom_common.bus.topics import RETENTION
from greenroom_common.messages.cases import StopCases
from greenroom_common.retrying import repeating
from greenroom_common.storage import mongo
from greenroom_common.storage.mongo import Database

WATCH_SECONDS = 0.5


class Interrupted(Exception):
    """The run was stopped with `now`."""


class Stops:
    def __init__(self, database: Database, name: str) -> None:
        self._rows = database[name]
        self._reader: Batcher[str, StopMode | None] = Batcher(self._modes)
        self._waits: dict[asyncio.Timeout, str] = {}
        self._wake = asyncio.Event()

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        await self._rows.create_index("organisation_id")
        await mongo.expire_rows(self._rows)
        async with repeating(self._end_stopped_waits, WATCH_SECONDS) as self._wake:
            yield

    async def record(self, stop: StopCases) -> None:
        # "now" sorts after "after_current", so $max never softens a stop.
        kept = {"organisation_id": stop.organisation_id, "expires_at": clock.now() + RETENTION}
        await self._rows.update_one({"_id": stop.run_id}, {"$max": {"mode": stop.mode}, "$set": kept}, upsert=True)
        self._wake.set()

    def mode(self, run_id: str) -> Awaitable[StopMode | None]:
        """The read begins at once, so it can run beside another without a task."""
        return self._reader.submit(run_id)

    @asynccontextmanager
    async def interruptible(self, run_id: str) -> AsyncIterator[None]:
        """Ends the block with `Interrupted` when the run is stopped with `now`."""
        wait = asyncio.timeout(None)
        try:
            async with wait:
                self._waits[wait] = run_id
                yield
        except TimeoutError:
            if wait.expired():
                raise Interrupted from None
            raise
        finally:
            del self._waits[wait]

    async def _modes(self, run_ids: list[str]) -> list[StopMode | None]:
        return [row["mode"] if row else None for row in await mongo.find_each(self._rows, run_ids)]

    async def _end_stopped_waits(self) -> None:
        if run_ids := list(set(self._waits.values())):
            modes = dict(zip(run_ids, await self._modes(run_ids), strict=True))
            for wait, run_id in self._waits.items():
                if modes.get(run_id) == "now" and not wait.expired():
                    wait.reschedule(0)
