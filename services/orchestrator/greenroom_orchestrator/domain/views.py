"""What readers see of a run. Each view is a function of the log alone, so it can be rebuilt."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from typing import Any

from greenroom_common.api import events as public
from greenroom_common.api.base import Shape
from greenroom_common.api.results import CaseFacts, Result, Turn
from greenroom_common.api.runs import BaselineSummary, Run
from greenroom_common.api.tests import LatestResult
from greenroom_common.messages.cases import Execution, Grading
from greenroom_common.messages.documents import Judgement, Performance, Rubric, Script
from greenroom_common.requests.orchestrator import TestStamp
from greenroom_orchestrator.domain.events import Baseline, CaseAnswered, CaseFinished, CasesReleased, Event
from greenroom_orchestrator.domain.state import RunState

_NO_EXECUTION, _NO_GRADING = Execution(), Grading()


class CaseRow(Shape):
    """A finished case: its facts, and where its texts are."""

    facts: CaseFacts
    sequence: int
    test_ref: str
    performance_ref: str | None
    judgement_ref: str | None
    size: int


def shows(events: Sequence[Event]) -> bool:
    """Whether any view changes. None tells a case that waits from one that is being answered or judged."""
    return not all(isinstance(event, CasesReleased | CaseAnswered) for event in events)


def run_view(run: RunState) -> Run:
    started, inputs = run.started, run.started.inputs
    return Run(
        id=started.run_id,
        agent_id=inputs.agent_id,
        revision=inputs.revision,
        label=started.label,
        status="finished" if run.closed else "stopping" if run.stop else "confirming" if run.confirming else "running",
        stop=run.stop,
        settings=inputs.settings,
        judge_model=started.judge_model,
        customer_model=started.customer_model,
        cases=run.planned,
        counts=run.counts,
        pass_rate=run.counts.pass_rate,
        agent_usage=run.agent_usage,
        customer_usage=run.customer_usage,
        judge_usage=run.judge_usage,
        baseline=_baseline_summary(run, started.baseline) if started.baseline else None,
        rejudges=started.replayed.run_id if started.replayed else None,
        started_at=started.at,
        finished_at=run.finished_at,
        sequence=run.sequence,
    )


def _baseline_summary(run: RunState, baseline: Baseline) -> BaselineSummary:
    findings = Counter(flip.finding for flip in run.flips.values())
    return BaselineSummary(
        run_id=baseline.run_id,
        revision=baseline.revision,
        settings=baseline.settings,
        regressed=findings["regressed"],
        improved=findings["improved"],
        unconfirmed=findings["unconfirmed"],
        retests=len(run.retests),
    )


def _side_of(run: Run, facts: CaseFacts) -> Run | BaselineSummary:
    return run.baseline if run.baseline and facts.side == "baseline" else run


def case_row(run: RunState, finished: CaseFinished) -> CaseRow:
    case = run.case(finished.case)
    execution, grading = finished.execution or _NO_EXECUTION, finished.grading or _NO_GRADING
    facts = CaseFacts(
        case=finished.case,
        test_id=case.test.id,
        test_version=case.test.version,
        test_fingerprint=case.test.fingerprint,
        kind=case.test.kind,
        tags=case.test.tags,
        trial=case.trial,
        purpose="run" if finished.case < run.planned else "confirmation",
        side=case.side,
        outcome=finished.outcome,
        reason=finished.reason,
        verdicts=grading.verdicts,
        started_at=execution.started_at,
        answered_at=execution.ended_at,
        finished_at=finished.at,
        agent_usage=execution.usage,
        customer_usage=execution.customer_usage,
        judge_usage=grading.usage,
    )
    return CaseRow(
        facts=facts,
        sequence=finished.sequence,
        test_ref=run.started.inputs.test_ref(case.test_index),
        performance_ref=execution.performance_ref,
        judgement_ref=grading.judgement_ref,
        size=case.test.size + execution.size,
    )


def result(
    run: Run, facts: CaseFacts, script: Script, rubric: Rubric, performance: Performance, judgement: Judgement
) -> Result:
    answers = [turn.text for turn in performance.turns if turn.role == "agent" and turn.text]
    return Result(
        **vars(facts),
        run_id=run.id,
        revision=_side_of(run, facts).revision,
        settings=_side_of(run, facts).settings,
        judge_model=run.judge_model,
        transcript=[
            *(Turn(role=each.role, text=each.text) for each in script.conversation),
            *performance.turns,
        ],
        answer=answers[-1] if answers else None,
        expectation=rubric.expectation,
        name=rubric.name,
        persona=script.persona,
        ending=performance.ending,
        explanation=judgement.explanation,
        tools=performance.tools,
        requirements=judgement.requirements,
        detail=performance.detail or judgement.detail,
    )


def erased_result(run: Run, facts: CaseFacts) -> Result:
    rubric = Rubric(expectation="", name="(erased)")
    return result(run, facts, Script(), rubric, Performance(detail="The texts of this case were erased."), Judgement())


def latest_result(run_id: str, facts: CaseFacts, test: TestStamp) -> LatestResult | None:
    if facts.started_at and facts.started_at < test.created_at:
        return None  # the result of a deleted test that had the same id
    return LatestResult(
        run_id=run_id,
        case=facts.case,
        outcome=facts.outcome,
        reason=facts.reason,
        finished_at=facts.finished_at,
        modified=facts.test_version != test.version,
    )


def started_event(organisation_id: str, run: Run) -> public.RunStartedEvent:
    data = public.RunStartedData(
        **_context(organisation_id, run, 1),
        settings=run.settings,
        judge_model=run.judge_model,
        cases=run.cases,
    )
    return public.RunStartedEvent(**_envelope(data, run.started_at), data=data)


def case_event(organisation_id: str, run: Run, row: CaseRow) -> public.CaseFinishedEvent:
    context = _context(organisation_id, run, row.sequence) | {"revision": _side_of(run, row.facts).revision}
    data = public.CaseFinishedData(**context, **vars(row.facts))
    return public.CaseFinishedEvent(**_envelope(data, data.finished_at), data=data)


def finished_event(organisation_id: str, run: Run) -> public.RunFinishedEvent:
    assert run.finished_at is not None
    data = public.RunFinishedData(
        **_context(organisation_id, run, run.sequence),
        counts=run.counts,
        pass_rate=run.pass_rate,
        stop_cause=run.stop.cause if run.stop else None,
        started_at=run.started_at,
        finished_at=run.finished_at,
        agent_usage=run.agent_usage,
        customer_usage=run.customer_usage,
        judge_usage=run.judge_usage,
    )
    return public.RunFinishedEvent(**_envelope(data, run.finished_at), data=data)


def _context(organisation_id: str, run: Run, sequence: int) -> dict[str, Any]:
    return {
        "organisation_id": organisation_id,
        "agent_id": run.agent_id,
        "revision": run.revision,
        "run_id": run.id,
        "label": run.label,
        "sequence": sequence,
    }


def _envelope(data: public.RunContext, time: datetime) -> dict[str, Any]:
    return {
        "id": f"{data.run_id}.{data.sequence}",
        "source": f"/greenroom/organisations/{data.organisation_id}",
        "subject": data.run_id,
        "time": time,
    }
