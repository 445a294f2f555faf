from datetime import datetime
from typing import Literal

from pydantic import Field

from greenroom_common.api.base import Shape
from greenroom_common.api.comparisons import Side
from greenroom_common.api.outcomes import Outcome, Reason, Usage, Verdict, VerdictCounts
from greenroom_common.api.runs import RunSettings
from greenroom_common.api.tests import Persona, Speaker, TestKind
from greenroom_common.api.tools import Display, ToolUse, Treatment

OPINION_NOTICE = "Verdicts are a model's opinion."


Purpose = Literal["run", "confirmation"]
Ending = Literal["goal_reached", "gave_up", "going_in_circles", "goodbyes", "turn_limit", "customer_silent"]


class Turn(Shape):
    role: Speaker
    text: str
    tools: list[ToolUse] = Field(default_factory=list)
    displayed: list[Display] = Field(default_factory=list)
    contact_details: dict[str, str] = Field(default_factory=dict)
    """Recognised in a customer's message after a form was shown. Nothing is sent or kept as a lead."""


class JudgedRequirement(Shape):
    text: str
    """A piece of the expectation, word for word."""
    verdict: Verdict
    explanation: str
    quote: str | None = None
    """Words of the agent's that bear the verdict out. Code has found them in the answer."""
    decided_by: Literal["model", "code"] = "model"
    """A model's verdict is its opinion, and can be wrong."""


class CaseFacts(Shape):
    """What happened in one case, with none of its text."""

    case: int
    test_id: str
    test_version: int | None
    """Null for a test that was not saved."""
    test_fingerprint: str
    """Equal for two results whose tests ask and expect the same."""
    kind: TestKind
    tags: list[str]
    trial: int
    purpose: Purpose
    side: Side
    """`baseline` for a confirmation that ran on the baseline's agent and settings."""
    outcome: Outcome
    reason: Reason | None
    verdicts: VerdictCounts
    started_at: datetime | None
    answered_at: datetime | None
    finished_at: datetime
    agent_usage: Usage
    customer_usage: Usage
    judge_usage: Usage


class Result(CaseFacts):
    run_id: str
    revision: int | None
    settings: RunSettings
    judge_model: str
    transcript: list[Turn]
    """The test's messages, followed by whatever was said in this case."""
    answer: str | None
    expectation: str
    """A simulation's criteria."""
    name: str | None
    persona: Persona | None
    ending: Ending | None
    explanation: str | None
    """The judge's view of a whole simulation."""
    tools: dict[str, Treatment]
    """What the sandbox did with each of the agent's tools in this case."""
    requirements: list[JudgedRequirement]
    detail: str | None
    """What went wrong, when the case could not be graded."""

    @property
    def title(self) -> str:
        """A replay test has no title of its own: it is known by the message that was tested."""
        return self.name or next(turn.text for turn in reversed(self.transcript) if turn.role == "customer")

    @property
    def faults(self) -> list[str]:
        """Why the case did not pass, a line for each cause."""
        marks = {"not_met": "Not met", "not_assessable": "Not assessable"}
        faults = [
            f"{marks[each.verdict]}: {each.text} – {each.explanation}"
            for each in self.requirements
            if each.verdict in marks
        ]
        return faults or [": ".join(filter(None, (self.reason, self.detail)))] * bool(self.reason)
