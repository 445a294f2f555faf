"""Finds what a run is to be compared with."""

from greenroom_common import sandbox
from greenroom_common.api.comparisons import Tally
from greenroom_common.api.problems import Invalid, NotFound
from greenroom_common.api.runs import RecordedBaseline, RecordedTest
from greenroom_common.requests.orchestrator import StartRun
from greenroom_common.storage.documents import DocumentStore, encode
from greenroom_orchestrator.domain.events import Baseline
from greenroom_orchestrator.domain.state import RunState
from greenroom_orchestrator.run_log import RunLog

OWN_LABEL = "last"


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
        run_id = await self._run_id(request, wanted)
        run = await self._runs.state(run_id) if run_id else None
        return _from_a_run(run) if run else None

    async def _run_id(self, request: StartRun, wanted: str) -> str | None:
        read_models = self._runs.read_models
        if not wanted.startswith("run_"):
            label = request.label if wanted == OWN_LABEL else wanted
            return await read_models.latest_complete(request.organisation_id, request.inputs.agent_id, label)
        try:
            run = await read_models.run(request.organisation_id, wanted)
        except NotFound as missing:
            raise Invalid.field("baseline", str(missing)) from None
        if run.finished_at is None:
            raise Invalid.field("baseline", "That run has not finished")
        return run.id

    async def _from_a_report(self, request: StartRun, recorded: RecordedBaseline) -> Baseline:
        agent_ref = f"{request.inputs.folder}/baseline-agent"
        await self._documents.put(request.organisation_id, {agent_ref: encode(recorded.agent)})
        return Baseline(
            run_id=recorded.run_id,
            settings=recorded.settings,
            judge_model=recorded.judge_model,
            agent_ref=agent_ref,
            external=recorded.agent.endpoint is not None,
            acting_kinds=sandbox.acting_kinds(recorded.agent, recorded.settings.tools),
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
        tests=[
            RecordedTest(id=test.id, fingerprint=test.fingerprint, trials=run.tallies.get(index) or Tally())
            for index, test in enumerate(inputs.tests)
        ],
    )
