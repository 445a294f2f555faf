from math import comb
from typing import Annotated, Literal

from pydantic import Field

from greenroom_common.api.base import Shape
from greenroom_common.api.outcomes import Outcome, VerdictCounts
from greenroom_common.api.tests import TestKind

Direction = Literal["worse", "better"]
Side = Literal["baseline", "candidate"]
Finding = Literal["regressed", "improved", "unconfirmed"]
Obstacle = Literal["too_few_trials", "real_actions", "other_judge", "not_graded", "stopped", "not_retested"]
Count = Annotated[int, Field(ge=0, le=1000)]


class Tally(Shape):
    """The trials of one test."""

    passed: Count = 0
    failed: Count = 0
    ungraded: Count = 0

    def plus(self, outcome: Outcome) -> Tally:
        field = outcome if outcome in {"passed", "failed"} else "ungraded"
        return self.model_copy(update={field: getattr(self, field) + 1})

    @property
    def graded(self) -> int:
        return self.passed + self.failed

    @property
    def all_passed(self) -> bool:
        return self.passed > 0 and not self.failed and not self.ungraded


class TestSummary(Shape):
    test_id: str
    trials: Tally
    pass_k: list[float]
    """For k = 1, 2, …: the chance that k trials in a row all pass, estimated without bias from the graded ones."""
    flaky: bool

    @classmethod
    def of(cls, test_id: str, trials: Tally) -> TestSummary:
        pass_k = [comb(trials.passed, k) / comb(trials.graded, k) for k in range(1, trials.graded + 1)]
        return cls(test_id=test_id, trials=trials, pass_k=pass_k, flaky=bool(trials.passed and trials.failed))


class Flip(Shape):
    """A test whose share of passes moved, and the evidence on whether that is more than noise."""

    test_id: str
    direction: Direction
    method: Literal["pairs", "recorded"]
    """`pairs`: both sides were run again. `recorded`: the baseline's recorded trials stand in."""
    baseline: Tally = Tally()
    candidate: Tally = Tally()
    """The trials that count as evidence."""
    evidence: float = 1
    needed: float
    """The flip is confirmed when `evidence` reaches this. With `recorded`, evidence is 1 / p."""
    finding: Finding | None = None
    """Null while it is being retested."""
    obstacle: Obstacle | None = None
    """Why it could not be retested properly. An unconfirmed flip without one looks like noise."""


class Change(Shape):
    field: str
    diff: str
    """Lines that begin with `-` were there before, and those with `+` are there now."""


class RequirementComparison(Shape):
    text: str
    before: VerdictCounts
    after: VerdictCounts
    moved: bool


class Sample(Shape):
    """One trial, chosen to show the difference. Of a baseline that is not held, only the `outcome` is known."""

    case: int
    outcome: Outcome
    answer: str
    """For a simulation, the chat. It is cut at 4,000 characters."""
    faults: list[str]


class TestComparison(Shape):
    test_id: str
    kind: TestKind
    title: str
    before: Tally
    after: Tally
    flip: Flip | None
    requirements: list[RequirementComparison]
    before_sample: Sample
    after_sample: Sample

    @property
    def moved(self) -> bool:
        return self.flip is not None or any(each.moved for each in self.requirements)


class Comparison(Shape):
    baseline_run_id: str
    baseline_held: bool = True
    """False if it was erased, or came from a report. Then only its tallies, settings and perhaps agent are known."""
    run_id: str
    agent_changes: list[Change]
    settings_changes: list[Change]
    regressed: list[str]
    improved: list[str]
    unconfirmed: list[str]
    added: list[str]
    removed: list[str]
    modified: list[str]
    not_graded: list[str]
    """With no graded trial on one side or the other."""
    titles: dict[str, str]
    """Of the tests that are added, removed, modified or not graded, where their texts are held."""
    compared: int
    """How many tests are the same in both runs, and graded in both."""
    tests: list[TestComparison]
    """Those tests. With `only_moved`, the ones that flipped or in which a requirement moved."""
