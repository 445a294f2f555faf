"""The messages that follow from a run's events."""

from collections.abc import Iterator, Sequence
from typing import Any

from greenroom_common.bus.port import Record
from greenroom_common.bus.topics import EXECUTOR_COMMANDS, JUDGE_COMMANDS, RUN_EVENTS
from greenroom_common.messages.cases import ExecuteCase, JudgeCase, StopCases
from greenroom_common.messages.documents import rubric_ref, script_ref
from greenroom_orchestrator.domain import views
from greenroom_orchestrator.domain.events import (
    CaseAnswered,
    CaseFinished,
    CasesReleased,
    Event,
    RunFinished,
    RunStarted,
    StopRequested,
)
from greenroom_orchestrator.domain.state import RunState


def commands(run: RunState, events: Sequence[Event]) -> Iterator[Record]:
    for event in events:
        match event:
            case CasesReleased(first=first, count=count) if run.started.replayed is None:
                for case in range(first, first + count):
                    yield EXECUTOR_COMMANDS.record(_execute(run, case))
            case CaseAnswered():
                yield JUDGE_COMMANDS.record(_judge(run, event))
            case StopRequested():
                stop = StopCases(**_address(run), mode=event.mode)
                yield EXECUTOR_COMMANDS.record(stop)
                yield JUDGE_COMMANDS.record(stop)


def announcements(run: RunState, events: Sequence[Event]) -> Iterator[Record]:
    """A preview is hidden from analytics too."""
    if run.expires_at:
        return
    organisation_id, view = run.organisation_id, views.run_view(run)
    for event in events:
        match event:
            case RunStarted():
                yield RUN_EVENTS.record(views.started_event(organisation_id, view))
            case CaseFinished():
                yield RUN_EVENTS.record(views.case_event(organisation_id, view, views.case_row(run, event)))
            case RunFinished():
                yield RUN_EVENTS.record(views.finished_event(organisation_id, view))


def _execute(run: RunState, case: int) -> ExecuteCase:
    inputs, baseline = run.started.inputs, run.started.baseline
    side = baseline if baseline and run.case(case).side == "baseline" else inputs
    return ExecuteCase(
        **_address(run),
        case=case,
        script_ref=script_ref(inputs.test_ref(run.case(case).test_index)),
        agent_id=inputs.agent_id,
        kind=run.case(case).test.kind,
        max_cost=inputs.settings.max_cost,
        expires_at=run.expires_at,
        cap=run.started.max_concurrent_cases,
        agent_ref=side.agent_ref,
        settings=side.settings,
        customer_model=run.started.customer_model,
    )


def _judge(run: RunState, answered: CaseAnswered) -> JudgeCase:
    inputs = run.started.inputs
    test_ref = inputs.test_ref(run.case(answered.case).test_index)
    return JudgeCase(
        **_address(run),
        case=answered.case,
        script_ref=script_ref(test_ref),
        agent_id=inputs.agent_id,
        max_cost=inputs.settings.max_cost,
        expires_at=run.expires_at,
        kind=run.case(answered.case).test.kind,
        rubric_ref=rubric_ref(test_ref),
        performance_ref=answered.execution.performance_ref,
        model=run.started.judge_model,
        call_seconds=inputs.settings.reply_seconds,
    )


def _address(run: RunState) -> dict[str, Any]:
    return {"organisation_id": run.organisation_id, "run_id": run.started.run_id, "trace": run.started.trace}
