"""The facts in a run's log. A stored type name never changes its meaning: a change gets a new version."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import Field

from greenroom_common.api.base import Shape
from greenroom_common.api.comparisons import Flip, Side
from greenroom_common.api.outcomes import Outcome, Reason
from greenroom_common.api.runs import RecordedTest, RunSettings, StopCause, StopMode
from greenroom_common.messages.cases import Execution, Grading
from greenroom_common.messages.inputs import ActingKind, FrozenInputs


class Fact(Shape):
    at: datetime


class Baseline(Shape):
    """All that confirming flips needs of the old side."""

    run_id: str
    revision: int | None = None
    settings: RunSettings
    judge_model: str
    agent_ref: str
    external: bool
    acting_kinds: list[ActingKind]
    tests: list[RecordedTest]


class Replayed(Shape):
    """Another run's answers, by case, to be judged again. None where that case never ran."""

    run_id: str
    executions: list[Execution | None]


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
    baseline: Baseline | None = None
    replayed: Replayed | None = None
    max_concurrent_cases: int | None = None
    keep_last_runs: int | None = None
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


class FlipWeighed(Fact):
    """A flip was found, or has new evidence."""

    type: Literal["flip.weighed.v1"] = "flip.weighed.v1"
    test_index: int
    flip: Flip


class ConfirmationBegan(Fact):
    type: Literal["confirmation.began.v1"] = "confirmation.began.v1"


class RetestsAdded(Fact):
    """One more case for each of these sides."""

    type: Literal["retests.added.v1"] = "retests.added.v1"
    test_index: int
    sides: list[Side]


class StopRequested(Fact):
    type: Literal["stop.requested.v1"] = "stop.requested.v1"
    mode: StopMode
    cause: StopCause


class RunFinished(Fact):
    type: Literal["run.finished.v1"] = "run.finished.v1"


Event = Annotated[
    RunStarted
    | CasesReleased
    | CaseAnswered
    | CaseFinished
    | ConfirmationBegan
    | FlipWeighed
    | RetestsAdded
    | StopRequested
    | RunFinished,
    Field(discriminator="type"),
]
