"""The orchestrator's commands to its workers, and their replies."""

from datetime import datetime
from typing import Any, Literal

from greenroom_common.api.base import Shape
from greenroom_common.api.budgets import Money
from greenroom_common.api.outcomes import NO_USAGE, Reason, Usage, VerdictCounts
from greenroom_common.api.runs import RunSettings, StopMode
from greenroom_common.api.tests import TestKind
from greenroom_common.meter.charges import Payer


class RunMessage(Shape):
    organisation_id: str
    run_id: str
    trace: str | None = None
    """A W3C `traceparent`."""


class CaseMessage(RunMessage):
    case: int

    @property
    def case_id(self) -> str:
        return f"{self.run_id}/{self.case}"

    @property
    def address(self) -> dict[str, Any]:
        """The fields that a reply repeats."""
        return {name: getattr(self, name) for name in ("organisation_id", "run_id", "trace", "case")}


class CaseCommand(CaseMessage):
    agent_id: str
    kind: TestKind
    script_ref: str
    max_cost: Money | None = None
    expires_at: datetime | None = None
    """When the documents of a preview go."""
    cap: int | None = None
    """How many of the organisation's cases this kind of worker may have in hand, across its replicas."""

    @property
    def payer(self) -> Payer:
        on_credits = self.kind == "replay" or self.expires_at is not None
        return Payer(self.organisation_id, self.agent_id, self.run_id, on_credits, self.max_cost)


class ExecuteCase(CaseCommand):
    type: Literal["case.execute.v1"] = "case.execute.v1"
    agent_ref: str
    settings: RunSettings
    customer_model: str


class JudgeCase(CaseCommand):
    type: Literal["case.judge.v1"] = "case.judge.v1"
    rubric_ref: str
    performance_ref: str
    model: str
    call_seconds: float


class StopCases(RunMessage):
    type: Literal["cases.stop.v1"] = "cases.stop.v1"
    mode: StopMode


class CaseSkipped(CaseMessage):
    """The run was stopped before this case began."""

    type: Literal["case.skipped.v1"] = "case.skipped.v1"


class Execution(Shape):
    failure: Reason | None = None
    performance_ref: str | None = None
    size: int = 0
    usage: Usage = NO_USAGE
    customer_usage: Usage = NO_USAGE
    started_at: datetime | None = None
    ended_at: datetime | None = None


class CaseExecuted(CaseMessage):
    type: Literal["case.executed.v1"] = "case.executed.v1"
    execution: Execution


class Grading(Shape):
    failure: Reason | None = None
    judgement_ref: str | None = None
    verdicts: VerdictCounts = VerdictCounts()
    usage: Usage = NO_USAGE


class CaseJudged(CaseMessage):
    type: Literal["case.judged.v1"] = "case.judged.v1"
    grading: Grading


CaseReply = CaseSkipped | CaseExecuted | CaseJudged
