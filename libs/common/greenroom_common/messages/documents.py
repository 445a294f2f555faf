"""The texts of a run. They stay in the document store; events and messages hold references to them."""

from pydantic import Field

from greenroom_common.api.base import Shape
from greenroom_common.api.results import Ending, JudgedRequirement, Turn
from greenroom_common.api.tests import Message, Persona, TestKind
from greenroom_common.api.tools import Mock, ToolCheck, Treatment


class Script(Shape):
    """The executor's half of a frozen test. It has no field for an expectation."""

    conversation: list[Message] = Field(default_factory=list)
    persona: Persona | None = None
    allow_read_only: bool = False
    mocks: list[Mock] = Field(default_factory=list)
    checked_tools: list[str] = Field(default_factory=list)
    """Only their names, because a checked tool is on by default."""

    @property
    def kind(self) -> TestKind:
        return "simulation" if self.persona else "replay"


class Rubric(Shape):
    """The judge's half of a frozen test."""

    expectation: str
    tool_checks: list[ToolCheck] = Field(default_factory=list)
    name: str | None = None


class Performance(Shape):
    """What was said in a case, after the script's own messages."""

    turns: list[Turn] = Field(default_factory=list)
    ending: Ending | None = None
    tools: dict[str, Treatment] = Field(default_factory=dict)
    observable: list[str] = Field(default_factory=list)
    """The tools that the agent could call, and whose calls we would have seen."""
    detail: str | None = None


class Judgement(Shape):
    requirements: list[JudgedRequirement] = Field(default_factory=list)
    explanation: str | None = None
    detail: str | None = None


def script_ref(frozen_test: str) -> str:
    return f"{frozen_test}/script"


def rubric_ref(frozen_test: str) -> str:
    return f"{frozen_test}/rubric"
