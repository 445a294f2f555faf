"""The texts of a run. They stay in the document store; events and messages hold references to them."""

from greenroom_common.api.base import Shape
from greenroom_common.api.results import JudgedRequirement, Turn
from greenroom_common.api.tests import Message


class Script(Shape):
    """The executor's half of a frozen test. It has no field for an expectation."""

    conversation: list[Message]


class Rubric(Shape):
    """The judge's half of a frozen test."""

    expectation: str


class Performance(Shape):
    """What was said in a case, after the script's own messages."""

    turns: list[Turn] = []
    detail: str | None = None


class Judgement(Shape):
    requirements: list[JudgedRequirement] = []
    detail: str | None = None


def script_ref(frozen_test: str) -> str:
    return f"{frozen_test}/script"


def rubric_ref(frozen_test: str) -> str:
    return f"{frozen_test}/rubric"
