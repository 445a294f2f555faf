"""The facts in a run's log. A stored type name never changes its meaning: a change gets a new version."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import Field

from greenroom_common.api.base import Shape
from greenroom_common.api.outcomes import Outcome, Reason
from greenroom_common.api.runs import StopCause, StopMode
from greenroom_common.messages.cases import Execution, Grading
from greenroom_common.messages.inputs import FrozenInputs


class Fact(Shape):
    at: datetime


class RunStarted(Fact):
    type: Literal["run.started.v1"] = "run.started.v1"
    organisation_id: str
    run_id: str
    request_digest: str
    inputs: FrozenInputs
    label: str | None = None
    ordinal: int = 0
    judge_model: str
    judge_adopted: bool = False
    """No judge model was set, so the agent's own was taken."""
    customer_model: str
    expires_at: datetime | None = None
    trace: str | None = None


class CasesReleased(Fact):
    """The next cases in order go to the executor."""

    type: Literal["cases.released.v1"] = "cases.released.v1"
    first: int
    count: int


class CaseAnswered(Fact):
    """The case goes to the judge."""

    type: Literal["case.answered.v1"] = "case.answered.v1"
    case: int
    execution: Execution


class CaseFinished(Fact):
    type: Literal["case.finished.v1"] = "case.finished.v1"
    case: int
    sequence: int
    outcome: Outcome
    reason: Reason | None = None
    execution: Execution | None = None
    grading: Grading | None = None


class StopRequested(Fact):
    type: Literal["stop.requested.v1"] = "stop.requested.v1"
    mode: StopMode
    cause: StopCause


class RunFinished(Fact):
    type: Literal["run.finished.v1"] = "run.finished.v1"


Event = Annotated[
    RunStarted | CasesReleased | CaseAnswered | CaseFinished | StopRequested | RunFinished,
    Field(discriminator="type"),
]
