from collections import defaultdict
from collections.abc import Collection

from pydantic import TypeAdapter

from greenroom_common.api.agents import AgentConfig
from greenroom_common.api.comparisons import Comparison, Flip, Tally, TestSummary
from greenroom_common.api.paging import BY_NUMBER, Page, in_portions
from greenroom_common.api.problems import Conflict, Invalid, NotFound
from greenroom_common.api.runs import Run
from greenroom_common.comparing.comparison import RunDigest, compare, steady
from greenroom_common.requests.orchestrator import CompareRuns, ListFlips, ListTestSummaries
from greenroom_common.storage.documents import DocumentMissing, DocumentStore
from greenroom_orchestrator.baselines import recorded_tests
from greenroom_orchestrator.domain.events import Baseline
from greenroom_orchestrator.domain.state import RunState
from greenroom_orchestrator.domain.views import CaseRow
from greenroom_orchestrator.history import History
from greenroom_orchestrator.run_log import RunLog

# Keeps a portion short enough not to hold up the event loop.
ROW_BYTES = 20_000
_AGENT = TypeAdapter(AgentConfig)


class Comparisons:
    def __init__(self, runs: RunLog, history: History, documents: DocumentStore) -> None:
        self._runs = runs
        self._history = history
        self._documents = documents

    async def summaries(self, request: ListTestSummaries) -> Page[TestSummary]:
        _, state = await self._run(request.organisation_id, request.run_id)
        tests, first = state.started.inputs.tests, request.paging.position(BY_NUMBER) or 0
        indexes, cursor = request.paging.cut(range(first, len(tests)), lambda index: index + 1)
        items = [TestSummary.of(tests[index].id, state.tallies.get(index) or Tally()) for index in indexes]
        return Page[TestSummary](items=items, next_cursor=cursor)

    async def flips(self, request: ListFlips) -> list[Flip]:
        return (await self._run(request.organisation_id, request.run_id))[1].flips_in_order

    async def compare(self, request: CompareRuns) -> Comparison:
        run, state = await self._run(request.organisation_id, request.run_id)
        own = state.started.baseline
        baseline_id = request.baseline or (own.run_id if own else run.rejudges)
        if baseline_id is None:
            raise Invalid.field("baseline", "This run had no baseline, so name the run to compare it with")
        own = own if own and own.run_id == baseline_id else None
        unread: Collection[str] = ()
        try:
            old_run, old_state = await self._run(request.organisation_id, baseline_id)
        except NotFound:
            if own is None:
                raise
            before, held = await self._from_the_record(run, state, own), False
        else:
            unread = steady(recorded_tests(old_state), recorded_tests(state)) if request.only_moved else ()
            before, held = await self._digest(old_run, old_state, unread), True
        after = await self._digest(run, state, unread)
        comparison = compare(before, after, state.flips_in_order if own else None, only_moved=request.only_moved)
        return comparison.model_copy(update={"baseline_held": held})

    async def _run(self, organisation_id: str, run_id: str) -> tuple[Run, RunState]:
        run = await self._runs.read_models.run(organisation_id, run_id)
        return run, await self._runs.existing(run_id)

    async def _from_the_record(self, run: Run, state: RunState, baseline: Baseline) -> RunDigest:
        """What the run's own log says of its baseline. An agent that is gone too shows no changes."""
        organisation_id = state.organisation_id
        try:
            agent = await self._documents.get(organisation_id, baseline.agent_ref, _AGENT)
        except DocumentMissing:
            agent = await self._documents.get(organisation_id, state.started.inputs.agent_ref, _AGENT)
        known = {"id": baseline.run_id, "settings": baseline.settings, "judge_model": baseline.judge_model}
        digest = RunDigest(run.model_copy(update=known), agent)
        digest.add_recorded(baseline.tests)
        return digest

    async def _digest(self, run: Run, state: RunState, unread: Collection[str]) -> RunDigest:
        if run.finished_at is None:
            raise Conflict(f"Run {run.id} has not finished.")
        organisation_id = state.organisation_id
        digest = RunDigest(run, await self._documents.get(organisation_id, state.started.inputs.agent_ref, _AGENT))
        digest.add_recorded(test for test in recorded_tests(state) if test.id in unread)
        rows = await self._runs.read_models.cases(run.id, 0, run.cases)
        # A test's passing trials all met the same requirements, so the texts of the first stand for the others.
        alike: defaultdict[object, list[CaseRow]] = defaultdict(list)
        for row in (row for row in rows if row.facts.test_id not in unread):
            facts = row.facts
            alike[(facts.test_id, facts.verdicts.met) if facts.outcome == "passed" else facts.case].append(row)
        for portion in in_portions(alike.values(), lambda same: max(same[0].size, ROW_BYTES)):
            results = await self._history.results(organisation_id, run, [same[0] for same in portion])
            digest.add(result for result, same in zip(results, portion, strict=True) for _ in same)
        return digest
