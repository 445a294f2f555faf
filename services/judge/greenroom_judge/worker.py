from greenroom_common.api.outcomes import Reason, VerdictCounts
from greenroom_common.infrastructure import Infrastructure
from greenroom_common.jobs.cases import CaseJob
from greenroom_common.jobs.stops import Interrupted
from greenroom_common.messages.cases import CaseJudged, CaseMessage, CaseReply, Grading, JudgeCase
from greenroom_common.messages.documents import Judgement, Performance, Rubric, Script
from greenroom_common.models.calls import ModelFailed
from greenroom_judge.domain.evidence import evidence_of
from greenroom_judge.domain.tool_checks import decide_check
from greenroom_judge.grader import Grader
from greenroom_judge.splits import Splits


class Judge:
    def __init__(self, infrastructure: Infrastructure) -> None:
        self._documents = infrastructure.documents
        self._splits = Splits(infrastructure.database)

    async def work(self, case: CaseJob[JudgeCase]) -> CaseReply:
        command = case.command
        grader = Grader(case.tab, command.case_id, command.model, command.call_seconds)
        failure: Reason | None = None
        try:
            async with case.stops.interruptible(command.run_id):
                judgement = await self._judge(case, grader)
        except ModelFailed as error:
            failure = "credits_exhausted" if error.failure == "credits_exhausted" else "judge_failed"
            judgement = Judgement(detail=error.detail)
        except Interrupted:
            failure, judgement = "interrupted", Judgement()
        if case.job.lease.attempt > 1:
            grader.usage = await case.tab.spent_on(command.case_id, "judge")
        ref, _ = await case.store("judgement", judgement)
        verdicts = VerdictCounts.of(each.verdict for each in judgement.requirements)
        grading = Grading(failure=failure, judgement_ref=ref, verdicts=verdicts, usage=grader.usage)
        return CaseJudged(**command.address, grading=grading)

    def abandon(self, command: CaseMessage) -> CaseReply:
        return CaseJudged(**command.address, grading=Grading(failure="judge_failed"))

    async def _judge(self, case: CaseJob[JudgeCase], grader: Grader) -> Judgement:
        command = case.command
        refs = [command.script_ref, command.rubric_ref, command.performance_ref]
        stop = case.stops.mode(command.run_id)
        script, rubric_body, played = await self._documents.bodies(command.organisation_id, refs)
        if await stop == "now":
            raise Interrupted
        rubric, performance = Rubric.model_validate_json(rubric_body), Performance.model_validate_json(played)
        evidence = evidence_of(Script.model_validate_json(script), performance)
        judgement = await grader.judge(evidence, rubric.expectation, self._splits, command.organisation_id)
        checks = [decide_check(check, performance) for check in rubric.tool_checks]
        return judgement.model_copy(update={"requirements": [*judgement.requirements, *checks]})
