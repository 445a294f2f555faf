"""The run log with its two followers: the read models and the bus."""

import asyncio
from collections.abc import Sequence

from pydantic import TypeAdapter

from greenroom_common import clock
from greenroom_common.api.problems import NotFound
from greenroom_common.infrastructure import Infrastructure
from greenroom_common.storage.event_log import EventLog, LanePosition
from greenroom_common.storage.outbox import Follower, Outbox
from greenroom_common.storage.streams import Streams
from greenroom_orchestrator.domain import outgoing
from greenroom_orchestrator.domain.decide import Command, begin, decide
from greenroom_orchestrator.domain.events import Event, RunStarted
from greenroom_orchestrator.domain.state import RunState, evolve
from greenroom_orchestrator.observing import observe
from greenroom_orchestrator.read_models import ReadModels, RunCommit

REBUILT_AT_ONCE = 32


class RunLog:
    def __init__(self, infrastructure: Infrastructure) -> None:
        database = infrastructure.database
        self._bus = infrastructure.bus
        self.read_models = ReadModels(database)
        self.log: EventLog[Event] = EventLog(database, "orchestrator.log", TypeAdapter(list[Event]))
        self.streams = Streams(self.log, evolve)
        # Apart, so that reads stay current while Kafka is away.
        followers: dict[str, Follower[RunState, Event]] = {
            "read_models": self.read_models.project,
            "bus": self._publish,
        }
        self.outbox = Outbox(database, "orchestrator.outbox", self.streams, followers)

    async def prepare(self) -> None:
        await asyncio.gather(self.log.prepare(), self.outbox.prepare(), self.read_models.prepare())

    async def begin(self, started: RunStarted, position: LanePosition | None) -> RunState:
        """Returns once readers see the run."""
        await self.outbox.expect(started.run_id, started.organisation_id)
        commit = await self.streams.begin(started.run_id, begin(started), position)
        self.outbox.offer(commit)
        observe(commit)
        await self.outbox.caught_up("read_models", started.run_id, only_offered=True)
        return commit.state

    async def handle(self, run_id: str, commands: Sequence[Command]) -> None:
        """One append for the whole batch."""
        if commit := await self.streams.change(run_id, lambda run: decide(run, commands, clock.now())):
            self.outbox.offer(commit)
            observe(commit)

    async def state(self, run_id: str) -> RunState | None:
        commit = await self.streams.load(run_id)
        return commit.state if commit else None

    async def existing(self, run_id: str) -> RunState:
        if run := await self.state(run_id):
            return run
        raise NotFound(f"There is no run {run_id!r}.")

    async def readable(self, run_id: str) -> None:
        """Returns once readers see what has been committed."""
        await self.outbox.caught_up("read_models", run_id)

    async def rebuild_read_models(self) -> int:
        """Returns the number of runs."""
        await self.read_models.drop()
        await self.read_models.prepare()
        runs, run_ids = 0, []
        async for run_id in self.log.streams():
            run_ids.append(run_id)
            if len(run_ids) == REBUILT_AT_ONCE:
                runs, run_ids = runs + await self._project_again(run_ids), []
        return runs + await self._project_again(run_ids)

    async def _project_again(self, run_ids: Sequence[str]) -> int:
        """Together, so that they share their writes. Projecting needs no order between runs."""
        histories = list(filter(None, await asyncio.gather(*map(self.streams.history, run_ids))))
        await self.read_models.project(*histories)
        return len(histories)

    async def _publish(self, commits: Sequence[RunCommit]) -> None:
        await self._bus.publish(
            [
                record
                for commit in commits
                for messages in (outgoing.commands, outgoing.announcements)
                for record in messages(commit.state, commit.events)
            ]
        )
