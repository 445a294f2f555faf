from datetime import datetime
from typing import Annotated, Literal, Self

from pydantic import Discriminator, Field, Tag, model_validator

from greenroom_common.api.agents import AgentConfig
from greenroom_common.api.base import ChosenId, Label, ModelName, Shape, invalid
from greenroom_common.api.budgets import Money
from greenroom_common.api.comparisons import Tally
from greenroom_common.api.outcomes import OutcomeCounts, Usage
from greenroom_common.api.tests import TestDefinition, TestKind
from greenroom_common.api.tools import Platform, ToolMode, ToolName, ToolOption

# A run's first event lists its tests, and another run's answers if it judges those again. It must fit one row.
MOST_CASES = 20_000

StopMode = Literal["after_current", "now"]
StopCause = Literal["requested", "credits_exhausted", "messages_exhausted", "stalled"]


class RequestedSettings(Shape):
    """What a run does differently from the agent's defaults. Settings never alter the agent."""

    platform: Platform | None = None
    """Unset: the first deployment's for replay tests, and `website` for simulations."""
    model: ModelName | None = None
    tools: Annotated[dict[ToolName, ToolMode], Field(max_length=102)] = {}
    """Modes for replay tests. Simulations ignore them."""
    allow_real_actions: bool = False
    """Needed for an external agent that acts for real, and to repeat a live action."""
    retest_real_actions: bool = False
    """Lets a flip be confirmed by running its test again, up to 24 times, although that takes real actions."""
    max_cost: Money | None = None
    """The run stops once it has cost this much. Only calls in flight can take it further."""
    repeats: Annotated[int, Field(ge=1, le=100)] = 1
    concurrency: Annotated[int, Field(ge=1, le=1000)] | None = None
    """Cases side by side; 64 unless set, or 8 for an external agent."""
    reply_seconds: Annotated[float, Field(gt=0, le=900)] = 120
    """How long the agent has for one reply, and the judge for one call."""


class RunSettings(Shape):
    """The settings that a run really used."""

    platform: Platform
    simulation_platform: Platform
    model: str | None
    tools: dict[str, ToolMode]
    """The modes that were chosen. Other tools had their defaults."""
    allow_real_actions: bool
    retest_real_actions: bool = False
    max_cost: Money | None = None
    repeats: int
    concurrency: int
    reply_seconds: Annotated[float, Field(gt=0, le=900)]


class RunOptions(Shape):
    """What a run of this agent can be given, and what it would use otherwise."""

    platform: Platform
    model: str | None
    concurrency: int
    external: bool
    """Whether the agent is a service at an endpoint."""
    acts_for_real: bool
    tools: list[ToolOption]


class RecordedTest(Shape):
    id: ChosenId
    fingerprint: Label
    trials: Tally


class RecordedBaseline(Shape):
    """A run that this stack does not hold, such as one in a report file."""

    run_id: Label
    agent: AgentConfig
    settings: RunSettings
    judge_model: ModelName
    tests: Annotated[list[RecordedTest], Field(max_length=MOST_CASES)]


def _kind_of_baseline(given: object) -> str:
    return "<name>" if isinstance(given, str) else "<recorded>"


WantedBaseline = Annotated[
    Annotated[Label, Tag("<name>")] | Annotated[RecordedBaseline, Tag("<recorded>")], Discriminator(_kind_of_baseline)
]


class NewRun(Shape):
    """With no `test_ids`, `kind` or `tests`, every saved test runs."""

    settings: RequestedSettings = RequestedSettings()
    test_ids: Annotated[list[ChosenId], Field(min_length=1, max_length=MOST_CASES)] | None = None
    kind: TestKind | None = None
    label: Label | None = None
    """Keeps the run out of the agent's own history. One run is active for each label."""
    agent: AgentConfig | None = None
    """Runs in place of the saved revision, and is not saved. Needs a `label`."""
    tests: Annotated[list[TestDefinition], Field(min_length=1, max_length=MOST_CASES)] | None = None
    """Run in place of the saved tests, and are not saved. Need a `label`."""
    baseline: WantedBaseline | None = None
    """A run's id, a label for its latest complete run, or `last` for this run's own label. Flips are confirmed.

    A run of a few tests is passed over for an earlier one that has more of this run's tests.
    """

    @model_validator(mode="after")
    def _unsaved_inputs_need_a_label(self) -> Self:
        if self.label is None and (self.agent or self.tests):
            raise invalid("A run that brings its own `agent` or `tests` needs a `label`", "label")
        return self


class NewPreview(Shape):
    """One test, saved or not."""

    settings: RequestedSettings = RequestedSettings()
    test_id: ChosenId | None = None
    test: TestDefinition | None = None
    conversation_id: ChosenId | None = None
    """The conversation that an unsaved `test` was made from. Erasing it then erases this preview's texts."""

    @model_validator(mode="after")
    def _one_test_once(self) -> Self:
        if (self.test is None) == (self.test_id is None):
            raise invalid("Give either `test` or `test_id`", "test")
        if self.conversation_id and self.test_id:
            raise invalid("Goes with `test`: a saved test knows where it came from", "conversation_id")
        if self.settings.repeats != 1:
            raise invalid("A preview runs its test once; `settings.repeats` must be 1", "settings", "repeats")
        return self


class Rejudge(Shape):
    judge_model: ModelName


class BaselineSummary(Shape):
    run_id: str
    revision: int | None
    settings: RunSettings
    regressed: int
    improved: int
    unconfirmed: int
    retests: int
    """Cases that were run to confirm flips. They are in the usage, but not in the counts."""


class StopRequest(Shape):
    mode: StopMode = "after_current"


class Stop(Shape):
    mode: StopMode
    cause: StopCause
    at: datetime


class Run(Shape):
    id: str
    agent_id: str
    revision: int | None
    """Null when the run brought its own agent configuration."""
    label: str | None
    status: Literal["running", "confirming", "stopping", "finished"]
    stop: Stop | None
    settings: RunSettings
    judge_model: str
    customer_model: str
    cases: int
    counts: OutcomeCounts
    pass_rate: float | None
    """passed / (passed + failed). Null when nothing was graded."""
    agent_usage: Usage
    customer_usage: Usage
    judge_usage: Usage
    baseline: BaselineSummary | None
    rejudges: str | None
    """The run whose answers this one judged again."""
    started_at: datetime
    finished_at: datetime | None
    sequence: int
    """The number of the run's latest event."""
