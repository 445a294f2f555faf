"""Erasing runs, and the cases that were made from a conversation."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import suppress

from greenroom_common.api.erasure import TracedResults
from greenroom_common.infrastructure import Infrastructure
from greenroom_common.jobs.erasing import Eraser
from greenroom_common.messages.erasures import SomeCases, WholeAgent, WholeConversation, WholeOrganisation, WholeRun
from greenroom_common.requests.erasure import TraceResults
from greenroom_orchestrator.domain import traces
from greenroom_orchestrator.domain.decide import Abort, LoseCase
from greenroom_orchestrator.domain.state import RunState
from greenroom_orchestrator.run_log import RunLog

RUNS_AT_ONCE = 16
# Analysts should hear of a run's end, but a bus that is away must not keep a text alive.
PUBLISHING_SECONDS = 5


class Erasing:
    def __init__(self, runs: RunLog, eraser: Eraser, infrastructure: Infrastructure) -> None:
        self._runs, self._eraser = runs, eraser
        self._documents = infrastructure.documents
        eraser.on(WholeRun, self._remove_run)
        eraser.on(WholeConversation, self._remove_cases)
        eraser.on(WholeAgent, self._remove_agent)
        eraser.on(WholeOrganisation, self._end_runs)
        eraser.announces(WholeRun)

    async def trace(self, request: TraceResults) -> list[TracedResults]:
        return [
            TracedResults(
                run_id=run.started.run_id,
                preview=run.expires_at is not None,
                cases=traces.cases_from(run, request.conversation_id),
            )
            async for run in self._made_from(request.organisation_id, request.agent_id, request.conversation_id)
        ]

    async def remove_unclaimed_inputs(self) -> None:
        unclaimed = self._documents.unclaimed
        for organisation_id, folder in await unclaimed.overdue():
            run = await self._runs.state(folder.partition("/")[0])
            if run is None or run.started.inputs.folder != folder:
                await self._documents.erase(organisation_id, folder)
            await unclaimed.forget(organisation_id, folder)

    async def _remove_run(self, organisation_id: str, target: WholeRun) -> None:
        runs, run_id = self._runs, target.run_id
        await self._end(run_id)
        await runs.outbox.forget(run_id)
        await runs.log.erase(run_id)
        await runs.read_models.remove(organisation_id, target.agent_id, run_id)
        await self._documents.erase(organisation_id, run_id)
        if target.with_copies:
            for copy in await runs.read_models.index.rejudging(organisation_id, target.agent_id, run_id):
                await self._eraser.erase(organisation_id, target.model_copy(update={"run_id": copy}))

    async def _remove_agent(self, organisation_id: str, target: WholeAgent) -> None:
        index = self._runs.read_models.index
        while run_ids := await index.oldest(organisation_id, target.agent_id, RUNS_AT_ONCE):
            targets = (WholeRun(agent_id=target.agent_id, run_id=each) for each in run_ids)
            await asyncio.gather(*(self._eraser.erase(organisation_id, each) for each in targets))

    async def _remove_cases(self, organisation_id: str, target: WholeConversation) -> None:
        conversation_id, removed = target.conversation_id, []
        async for run in self._made_from(organisation_id, target.agent_id, conversation_id):
            # The tests go first, so a case that begins from here on finds nothing to read.
            await self._documents.erase(organisation_id, *traces.folders_from(run, conversation_id))
            cases = SomeCases(run_id=run.started.run_id, cases=traces.cases_from(run, conversation_id))
            if not run.closed:
                await self._runs.handle(cases.run_id, [LoseCase(case) for case in cases.cases])
            # The workers drop these jobs without a reply, so a case that is still waiting must not be among them.
            removed.append(cases.model_copy(update={"cases": [each for each in cases.cases if each < run.next_case]}))
        for cases in removed:
            await self._eraser.announce(organisation_id, cases)

    async def _end_runs(self, organisation_id: str, _: WholeOrganisation) -> None:
        await asyncio.gather(*map(self._end, await self._runs.outbox.unsettled(organisation_id)))

    async def _end(self, run_id: str) -> None:
        await self._runs.handle(run_id, [Abort()])
        await self._runs.readable(run_id)
        with suppress(TimeoutError):
            async with asyncio.timeout(PUBLISHING_SECONDS):
                await self._runs.outbox.caught_up("bus", run_id)

    async def _made_from(self, organisation_id: str, agent_id: str, conversation_id: str) -> AsyncIterator[RunState]:
        for run_id in await self._runs.read_models.index.made_from(organisation_id, agent_id, conversation_id):
            if run := await self._runs.state(run_id):
                yield run
