"""Finds what a run is to be compared with."""

import re

from greenroom_common import sandbox
from greenroom_common.api.comparisons import Tally
from greenroom_common.api.problems import Invalid, NotFound
from greenroom_common.api.runs import RecordedBaseline, RecordedTest
from greenroom_common.requests.orchestrator import StartRun
from greenroom_common.storage.documents import DocumentStore, encode
from greenroom_orchestrator.domain.events import Baseline
from greenroom_orchestrator.domain.state import RunState
from greenroom_orchestrator.run_index import Lane
from greenroom_orchestrator.run_log import RunLog

OWN_LABEL = "last"
SEARCHED_RUNS = 200
_RUN_ID = re.compile(r"run_[0-9a-f]{24}")


class Baselines:
    def __init__(self, runs: RunLog, documents: DocumentStore) -> None:
        self._runs = runs
        self._documents = documents

    async def find(self, request: StartRun) -> Baseline | None:
        """A label with no complete run gives none, so that the first run of a pipeline can become one."""
        wanted = request.baseline
        if wanted is None:
            return None
        if isinstance(wanted, RecordedBaseline):
            return await self._from_a_report(request, wanted)
        run = await (self._by_id if _RUN_ID.fullmatch(wanted) else self._by_label)(request, wanted)
        return _from_a_run(run) if run else None

    async def _by_id(self, request: StartRun, run_id: str) -> RunState | None:
        try:
            run = await self._runs.read_models.run(request.organisation_id, run_id)
        except NotFound as missing:
            raise Invalid.field("baseline", str(missing)) from None
        if run.finished_at is None:
            raise Invalid.field("baseline", "That run has not finished")
        return await self._runs.state(run.id)

    async def _by_label(self, request: StartRun, label: str) -> RunState | None:
        """The latest complete run, unless an earlier and larger one has more of the new run's tests.

        A run of a few named tests would leave all the others with nothing to be compared with.
        """
        lane = Lane(request.organisation_id, request.inputs.agent_id, request.label if label == OWN_LABEL else label)
        wanted = {test.id for test in request.inputs.tests}
        best, most_shared, largest = None, -1, 0
        for listed in await self._runs.read_models.index.complete(lane, SEARCHED_RUNS):
            size = listed.cases // listed.settings.repeats
            if size > largest and (run := await self._runs.state(listed.id)):
                largest, shared = size, sum(test.id in wanted for test in run.started.inputs.tests)
                if shared > most_shared:
                    best, most_shared = run, shared
            if most_shared == len(wanted):
                break
        return best

    async def _from_a_report(self, request: StartRun, recorded: RecordedBaseline) -> Baseline:
        agent_ref = f"{request.inputs.folder}/baseline-agent"
        await self._documents.put(request.organisation_id, {agent_ref: encode(recorded.agent)})
        return Baseline(
            run_id=recorded.run_id,
            settings=recorded.settings,
            judge_model=recorded.judge_model,
            agent_ref=agent_ref,
            external=recorded.agent.endpoint is not None,
            acting_kinds=sandbox.acting_kinds(recorded.agent, recorded.settings),
            tests=recorded.tests,
        )


def _from_a_run(run: RunState) -> Baseline:
    inputs = run.started.inputs
    return Baseline(
        run_id=run.started.run_id,
        revision=inputs.revision,
        settings=inputs.settings,
        judge_model=run.started.judge_model,
        agent_ref=inputs.agent_ref,
        external=inputs.external,
        acting_kinds=inputs.acting_kinds,
        tests=recorded_tests(run),
    )


def recorded_tests(run: RunState) -> list[RecordedTest]:
    return [
        RecordedTest(id=test.id, fingerprint=test.fingerprint, trials=run.tallies.get(index) or Tally())
        for index, test in enumerate(run.started.inputs.tests)
    ]
