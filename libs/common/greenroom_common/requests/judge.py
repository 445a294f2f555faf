from typing import ClassVar

from greenroom_common.api.conversations import Suggestion, SuggestionRequest
from greenroom_common.api.judging import Agreement, AnswerToJudge, JudgedAnswer, Mark, NewMark
from greenroom_common.api.outcomes import Verdict
from greenroom_common.api.paging import Page, Paging
from greenroom_common.messages.inputs import DraftingContext
from greenroom_common.requests.base import Request


class JudgeRequest[Reply](Request[Reply]):
    service: ClassVar[str] = "judge"


class VerdictRequest[Reply](JudgeRequest[Reply]):
    run_id: str
    case: int
    requirement: int


class MarkVerdict(VerdictRequest[Mark]):
    judge_model: str
    verdict: Verdict
    mark: NewMark
    marked_by: str


class RemoveMark(VerdictRequest[None]):
    pass


class ListMarks(JudgeRequest[Page[Mark]]):
    run_id: str
    paging: Paging
    case: int | None = None


class GetAgreement(JudgeRequest[list[Agreement]]):
    pass


class JudgeAnswer(JudgeRequest[JudgedAnswer]):
    model: str
    given: AnswerToJudge


class Suggest(JudgeRequest[Suggestion]):
    agent_id: str
    model: str
    context: DraftingContext
    given: SuggestionRequest
