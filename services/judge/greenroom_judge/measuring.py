from greenroom_common.api.judging import JudgedAnswer
from greenroom_common.api.problems import problem_of
from greenroom_common.api.results import Turn
from greenroom_common.ids import new_id
from greenroom_common.messages.documents import Performance, Script
from greenroom_common.meter.charges import Payer
from greenroom_common.meter.meter import Meter
from greenroom_common.meter.tab import Tab
from greenroom_common.models.calls import ModelFailed
from greenroom_common.requests.judge import JudgeAnswer
from greenroom_judge.domain.evidence import evidence_of
from greenroom_judge.grader import Grader


class Measuring:
    """Judges a given answer exactly as a case is judged, so that the verdicts can be held against labels."""

    def __init__(self, meter: Meter) -> None:
        self._meter = meter

    async def judge_answer(self, request: JudgeAnswer) -> JudgedAnswer:
        given, payer = request.given, Payer(request.organisation_id, "", new_id("measure"))
        answered = Performance(turns=[Turn(role="agent", text=given.answer)])
        evidence = evidence_of(Script(conversation=given.conversation), answered)
        try:
            async with Tab(self._meter, payer) as tab:
                grader = Grader(tab, payer.owner, request.model, given.seconds)
                judgement = await grader.grade(evidence, given.requirements)
        except ModelFailed as failure:
            raise problem_of(failure.failure, failure.detail) from None
        return JudgedAnswer(judge_model=request.model, requirements=judgement.requirements, usage=grader.usage)
