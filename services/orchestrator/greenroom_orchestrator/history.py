"""Reading runs, results and events."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress

from greenroom_common.api.events import RunEvent
from greenroom_common.api.paging import BY_NUMBER, BY_TIME, Page
from greenroom_common.api.problems import NotFound
from greenroom_common.api.results import Result
from greenroom_common.api.runs import Run
from greenroom_common.api.tests import LatestResult
from greenroom_common.messages.documents import Judgement, Performance, Rubric, Script, rubric_ref, script_ref
from greenroom_common.requests import orchestrator as requests
from greenroom_common.storage.documents import DocumentStore
from greenroom_orchestrator.domain import views
from greenroom_orchestrator.domain.views import CaseRow
from greenroom_orchestrator.read_models import ReadModels

WAIT_SECONDS = 3
POLL_SECONDS = 0.1
MOST_EVENTS = 1000


class History:
    def __init__(self, read_models: ReadModels, documents: DocumentStore) -> None:
        self._read_models = read_models
        self._documents = documents

    async def get_run(self, request: requests.GetRun) -> Run:
        return await self._read_models.run(request.organisation_id, request.run_id)

    async def list_runs(self, request: requests.ListRuns) -> Page[Run]:
        runs = await self._read_models.runs(
            request.organisation_id,
            request.agent_id,
            label=request.label,
            labelled=request.labelled,
            before=request.paging.position(BY_TIME),
            most=request.paging.limit + 1,
        )
        items, cursor = request.paging.cut(runs, lambda run: (run.started_at, run.id))
        return Page[Run](items=items, next_cursor=cursor)

    async def list_results(self, request: requests.ListResults) -> Page[Result]:
        run, paging = await self._read_models.run(request.organisation_id, request.run_id), request.paging
        first = paging.position(BY_NUMBER) or 0
        rows = await self._read_models.cases(
            run.id, first, paging.limit + 1, outcome=request.outcome, test_id=request.test_id, purpose=request.purpose
        )
        rows, cursor = paging.cut(rows, lambda row: row.facts.case + 1, lambda row: row.size)
        return Page[Result](items=await self.results(request.organisation_id, run, rows), next_cursor=cursor)

    async def get_result(self, request: requests.GetResult) -> Result:
        run = await self._read_models.run(request.organisation_id, request.run_id)
        return await self._result(request.organisation_id, run, request.case)

    async def await_preview(self, request: requests.AwaitPreview) -> Result | None:
        run = await self._run_past(request.organisation_id, request.run_id, 1, preview=True)
        return await self._result(request.organisation_id, run, 0) if run.counts.total else None

    async def await_events(self, request: requests.AwaitEvents) -> list[RunEvent]:
        organisation_id, after = request.organisation_id, request.after
        run = await self._run_past(organisation_id, request.run_id, after)
        last = min(run.sequence, after + MOST_EVENTS)
        if last <= after:
            return []
        rows = await self._read_models.cases_in_sequence(organisation_id, run.id, after, last)
        events: list[RunEvent] = [] if after else [views.started_event(organisation_id, run)]
        events += (views.case_event(organisation_id, run, row) for row in rows)
        if run.finished_at and last == run.sequence:
            events.append(views.finished_event(organisation_id, run))
        return events

    async def latest_results(self, request: requests.GetLatestResults) -> dict[str, LatestResult]:
        found = await self._read_models.latest(request.organisation_id, request.agent_id, list(request.tests))
        return {
            latest.facts.test_id: result
            for latest in found
            if (result := views.latest_result(latest.run_id, latest.facts, request.tests[latest.facts.test_id]))
        }

    async def results(self, organisation_id: str, run: Run, rows: Sequence[CaseRow]) -> list[Result]:
        refs = list({ref: None for row in rows for ref in _refs(row) if ref})
        bodies: dict[str | None, bytes] = {None: b"{}"}
        bodies.update((await self._documents.remaining(organisation_id, refs)).items())
        results = []
        for row in rows:
            if not all(ref in bodies for ref in _refs(row)):
                results.append(views.erased_result(run, row.facts))
                continue
            script, rubric, performance, judgement = (bodies[ref] for ref in _refs(row))
            results.append(
                views.result(
                    run,
                    row.facts,
                    Script.model_validate_json(script),
                    Rubric.model_validate_json(rubric),
                    Performance.model_validate_json(performance),
                    Judgement.model_validate_json(judgement),
                )
            )
        return results

    async def _result(self, organisation_id: str, run: Run, case: int) -> Result:
        rows = await self._read_models.cases(run.id, case, 1)
        if not rows or rows[0].facts.case != case:
            raise NotFound(f"This run has no result for case {case}.")
        return (await self.results(organisation_id, run, rows))[0]

    async def _run_past(self, organisation_id: str, run_id: str, sequence: int, *, preview: bool = False) -> Run:
        """The run once it has a later event than `sequence` or has ended, or else after a short wait."""
        loop = asyncio.get_running_loop()
        give_up = loop.time() + WAIT_SECONDS
        while True:
            change = self._read_models.next_change(run_id)
            run = await self._read_models.run(organisation_id, run_id, preview=preview)
            if run.sequence > sequence or run.finished_at or loop.time() > give_up:
                return run
            with suppress(TimeoutError):
                async with asyncio.timeout(POLL_SECONDS):
                    await change.wait()


def _refs(row: CaseRow) -> tuple[str | None, ...]:
    return script_ref(row.test_ref), rubric_ref(row.test_ref), row.performance_ref, row.judgement_ref
