"""What an operator can do to the run log and the dead letters."""

from collections.abc import AsyncIterator, Sequence
from datetime import datetime

from greenroom_common.api.problems import NotFound
from greenroom_common.bus.port import Record
from greenroom_common.infrastructure import Infrastructure
from greenroom_orchestrator.dead_letters import DeadLetter, DeadLetters
from greenroom_orchestrator.domain import outgoing
from greenroom_orchestrator.run_log import RunLog


class Administration:
    def __init__(self, infrastructure: Infrastructure) -> None:
        self._runs = RunLog(infrastructure)
        self._bus = infrastructure.bus
        self._dead_letters = DeadLetters(infrastructure.database)

    async def rebuild(self) -> int:
        return await self._runs.rebuild_read_models()

    async def events(self, run_id: str | None, since: datetime | None) -> AsyncIterator[list[Record]]:
        """Each run's events for analytics, as they were first published. No command is among them."""
        if run_id is not None:
            await self._runs.existing(run_id)
            yield await self._events_of(run_id, since)
            return
        async for stream in self._runs.log.streams():
            yield await self._events_of(stream, since)

    async def dead_letters(self, ids: Sequence[str] = ()) -> list[DeadLetter]:
        letters = await self._dead_letters.held(ids)
        if unknown := set(ids) - {letter.id for letter in letters}:
            raise NotFound(f"There is no dead letter {min(unknown)!r}.")
        return letters

    async def retry(self, letter: DeadLetter) -> None:
        # Sent before it is forgotten, so a crash between the two repeats it and does not lose it.
        await self._bus.publish([letter.record])
        await self._dead_letters.forget(letter)

    async def _events_of(self, run_id: str, since: datetime | None) -> list[Record]:
        if since and (head := await self._runs.log.head(run_id)) and head.closed and head.at < since:
            return []
        return [
            record
            for commit in await self._runs.streams.history(run_id)
            for record in outgoing.announcements(
                commit.state, [event for event in commit.events if since is None or event.at >= since]
            )
        ]
