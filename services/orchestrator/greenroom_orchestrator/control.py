"""Starting and stopping runs."""

from greenroom_common import clock, telemetry
from greenroom_common.api.problems import Conflict, Invalid, Problem, RunActive, require_same_request
from greenroom_common.api.runs import Run
from greenroom_common.digests import digest
from greenroom_common.infrastructure import Infrastructure
from greenroom_common.requests.orchestrator import FindRepeatedStart, RejudgeRun, StartRun, StopRun
from greenroom_common.storage.event_log import AppendConflict, LanePosition
from greenroom_orchestrator.baselines import Baselines
from greenroom_orchestrator.domain.decide import RequestStop
from greenroom_orchestrator.domain.events import Replayed, RunStarted
from greenroom_orchestrator.domain.state import RunState
from greenroom_orchestrator.domain.views import run_view
from greenroom_orchestrator.rejudging import copy_answers
from greenroom_orchestrator.run_log import RunLog


class Control:
    def __init__(self, runs: RunLog, infrastructure: Infrastructure) -> None:
        self._runs = runs
        self._documents = infrastructure.documents
        self._baselines = Baselines(runs, infrastructure.documents)
        self._meter = infrastructure.meter
        self._local = infrastructure.settings.local

    async def find_repeat(self, request: FindRepeatedStart) -> Run | None:
        run = await self._started_before(request)
        return run_view(run) if run else None

    async def start(self, request: StartRun) -> Run:
        return await self._start(request, None)

    async def rejudge(self, request: RejudgeRun) -> Run:
        request.organisation.settings.require_allowed(request.judge_model, "judge_model")
        source = await self._runs.read_models.run(request.organisation_id, request.source_id)
        if source.finished_at is None:
            raise Conflict(f"Run {source.id} has not finished.")
        inputs, replayed = await copy_answers(
            self._documents, await self._runs.streams.history(source.id), request.run_id
        )
        start = StartRun(
            organisation_id=request.organisation_id,
            organisation=request.organisation,
            run_id=request.run_id,
            request_digest=digest(request.judge_model),
            inputs=inputs,
            label=f"rejudge of {source.id}",
            judge_model=request.judge_model,
            customer_model=source.customer_model,
        )
        return await self._start(start, replayed)

    async def _start(self, request: StartRun, replayed: Replayed | None) -> Run:
        organisation_id, folder = request.organisation_id, request.inputs.folder
        try:
            run = await self._begin(request, replayed)
        except Problem:
            await self._documents.erase(organisation_id, folder)
            raise
        if run.started.inputs.folder != folder:
            await self._documents.erase(organisation_id, folder)
        await self._documents.unclaimed.forget(organisation_id, folder)
        return run_view(run)

    async def stop(self, request: StopRun) -> Run:
        read_models = self._runs.read_models
        await read_models.run(request.organisation_id, request.run_id)
        await self._runs.handle(request.run_id, [RequestStop(request.mode)])
        await self._runs.readable(request.run_id)
        return await read_models.run(request.organisation_id, request.run_id)

    async def _begin(self, request: StartRun, replayed: Replayed | None) -> RunState:
        judge_model = request.judge_model or await self._adopted_judge(request)
        while True:
            try:
                position = None if request.expires_at else await self._next_position(request)
                started = RunStarted(
                    at=clock.now(),
                    organisation_id=request.organisation_id,
                    run_id=request.run_id,
                    request_digest=request.request_digest,
                    inputs=request.inputs,
                    label=request.label,
                    ordinal=position.ordinal if position else 0,
                    judge_model=judge_model,
                    judge_adopted=request.judge_model is None,
                    customer_model=request.customer_model or judge_model,
                    baseline=await self._baselines.find(request),
                    replayed=replayed,
                    max_concurrent_cases=request.organisation.max_concurrent_cases,
                    keep_last_runs=request.organisation.settings.keep_last_runs,
                    expires_at=request.expires_at,
                    trace=telemetry.current_trace(),
                )
                await self._require_usable_models(request, started)
                return await self._runs.begin(started, position)
            except AppendConflict:
                if run := await self._started_before(request):
                    return run

    async def _require_usable_models(self, request: StartRun, started: RunStarted) -> None:
        inputs, baseline = started.inputs, started.baseline
        sides = [] if started.replayed else [side for side in (inputs, baseline) if side and not side.external]
        models = [side.settings.model for side in sides if side.settings.model]
        for model in models:
            request.organisation.settings.require_allowed(model, "settings.model")
        kinds, ceiling = {test.kind for test in inputs.tests}, inputs.settings.max_cost
        all_is_paid = started.expires_at is not None or ceiling is not None
        if all_is_paid or "replay" in kinds:
            paid = [*(("settings.model", model) for model in models), ("judge_model", started.judge_model)]
            if all_is_paid and "simulation" in kinds:
                paid.append(("customer_model", started.customer_model))
            await self._meter.require_prices(request.organisation_id, paid, ceiling)

    async def _next_position(self, request: StartRun) -> LanePosition:
        """There is no lock to go stale: run n+1 can be appended once, and only after run n's last event."""
        lane = digest(request.organisation_id, request.inputs.agent_id, request.label or "")
        run_id, ordinal = await self._runs.log.latest_in(lane) or (None, 0)
        if run_id == request.run_id:
            raise AppendConflict(run_id)
        head = await self._runs.log.head(run_id) if run_id else None
        if run_id and (request.baseline or (head and not head.closed)):
            await self._runs.readable(run_id)  # so that it can be looked up, as the baseline or from the refusal
        if run_id and head and not head.closed and (active := await self._runs.state(run_id)):
            scope = f"the label {request.label!r}" if request.label else "this agent"
            raise RunActive(
                f"Run {run_id} is still active for {scope}. Wait for it, or stop it.",
                active_run=run_id,
                same_request=active.started.request_digest == request.request_digest,
            )
        return LanePosition(lane, ordinal + 1)

    async def _started_before(self, request: StartRun | FindRepeatedStart) -> RunState | None:
        if await self._runs.log.head(request.run_id) is None:
            return None
        if run := await self._runs.state(request.run_id):
            require_same_request(run.started.request_digest, request.request_digest)
            await self._runs.readable(request.run_id)
        elif await self._runs.log.is_erased(request.run_id):
            raise Conflict("The run that was started with this Idempotency-Key has since been erased.")
        return run

    async def _adopted_judge(self, request: StartRun) -> str:
        inputs = request.inputs
        if self._local:
            adopted = await self._runs.read_models.adopted_judge(request.organisation_id, inputs.agent_id)
            if model := adopted or inputs.agent_model:
                return model
        raise Invalid.field(
            "judge_model", "No judge model is set. Set GREENROOM_JUDGE_MODEL, or the organisation's `judge_model`"
        )
