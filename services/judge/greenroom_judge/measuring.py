from greenroom_common.api.judging import JudgedAnswer
from greenroom_common.api.problems import ModelOrAgentFailed
from greenroom_common.api.results import Turn
from greenroom_common.messages.documents import Performance, Script
from greenroom_common.models.calls import ModelFailed
from greenroom_common.models.client import ModelClient
from greenroom_common.requests.judge import JudgeAnswer
from greenroom_judge.domain.evidence import evidence_of
from greenroom_judge.grader import Grader


class Measuring:
    """Judges a given answer exactly as a case is judged, so that the verdicts can be held against labels."""

    def __init__(self, models: ModelClient) -> None:
        self._models = models

    async def judge_answer(self, request: JudgeAnswer) -> JudgedAnswer:
        given, grader = request.given, Grader(self._models, request.model, request.given.seconds)
        answered = Performance(turns=[Turn(role="agent", text=given.answer)])
        try:
            judgement = await grader.grade(
                evidence_of(Script(conversation=given.conversation), answered), given.requirements
            )
        except ModelFailed as failure:
            raise ModelOrAgentFailed(failure.detail) from None
        return JudgedAnswer(judge_model=request.model, requirements=judgement.requirements, usage=grader.usage)
