"""What moves a run on without a request: the workers' replies, dead letters, and the sweeper."""

import asyncio
import logging
from collections import defaultdict
from collections.abc import Sequence
from datetime import timedelta

from greenroom_common import clock
from greenroom_common.bus.port import Record
from greenroom_common.bus.topics import CASE_HEADER
from greenroom_common.infrastructure import Infrastructure
from greenroom_common.messages.cases import CaseReply
from greenroom_orchestrator.dead_letters import DeadLetters
from greenroom_orchestrator.domain.decide import LoseCase, Sweep
from greenroom_orchestrator.run_log import RunLog

log = logging.getLogger(__name__)

SWEEP_SECONDS = 2


class Advancing:
    def __init__(self, runs: RunLog, infrastructure: Infrastructure) -> None:
        self._runs = runs
        self._dead_letters = DeadLetters(infrastructure.database)
        self._sweep = Sweep(timedelta(seconds=infrastructure.settings.stall_seconds), clock.now())

    async def prepare(self) -> None:
        await self._dead_letters.prepare()

    async def on_replies(self, replies: list[CaseReply]) -> None:
        by_run: defaultdict[str, list[CaseReply]] = defaultdict(list)
        for reply in replies:
            by_run[reply.run_id].append(reply)
        await asyncio.gather(*(self._runs.handle(run_id, batch) for run_id, batch in by_run.items()))

    async def on_dead_letters(self, records: Sequence[Record]) -> None:
        await self._dead_letters.keep(records)
        for record in records:
            run_id, _, case = record.headers.get(CASE_HEADER, "").partition("/")
            if case.isdecimal():
                await self._runs.handle(run_id, [LoseCase(int(case))])

    async def sweep(self) -> None:
        for run_id in await self._runs.outbox.recover():
            try:
                await self._runs.handle(run_id, [self._sweep])
            except Exception:
                log.exception("Run %s could not be swept; the others go on", run_id)
