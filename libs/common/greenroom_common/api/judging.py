"""How far a judge model agrees with people."""

from datetime import datetime
from typing import Annotated

from pydantic import Field

from greenroom_common.api.base import NOT_BLANK, ModelName, Shape, up_to
from greenroom_common.api.outcomes import Usage, Verdict
from greenroom_common.api.results import JudgedRequirement
from greenroom_common.api.tests import MOST_MESSAGES, Expectation, Message


class NewMark(Shape):
    right: bool
    should_be: Verdict | None = None
    """Needed only when `not_assessable` is marked wrong. Otherwise a wrong verdict should be its opposite."""


class Mark(Shape):
    case: int
    requirement: int
    verdict: Verdict
    """The model's, which stays on record."""
    should_be: Verdict
    right: bool
    marked_by: str
    marked_at: datetime


class Agreement(Shape):
    """Over the verdicts that people hold to be `met` or `not_met`. A `not_assessable` there counts as wrong."""

    judge_model: str
    verdicts: int
    balanced_accuracy: float | None
    """The mean of the shares right among good answers and among bad ones. Null unless there are both."""
    kappa: float | None
    false_passes: int
    false_pass_rate: float | None
    """Of the bad answers, the share that the judge passed."""
    not_assessable_rate: float | None


class AnswerToJudge(Shape):
    """One answer, judged outside any run. Each requirement is taken as it is."""

    model: ModelName | None = None
    conversation: Annotated[list[Message], Field(max_length=MOST_MESSAGES)] = []
    answer: Annotated[str, up_to(100_000), NOT_BLANK]
    requirements: Annotated[list[Expectation], Field(min_length=1, max_length=40)]
    seconds: Annotated[float, Field(gt=0, le=450)] = 120


class JudgedAnswer(Shape):
    judge_model: str
    requirements: list[JudgedRequirement]
    usage: Usage
