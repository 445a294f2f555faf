from typing import Annotated

from fastapi import Query

from greenroom_common.api.judging import Agreement, AnswerToJudge, JudgedAnswer, Mark, NewMark
from greenroom_common.api.paging import Page
from greenroom_common.api.problems import Invalid, NotFound
from greenroom_common.requests import judge
from greenroom_common.requests.orchestrator import GetResult, GetRun
from greenroom_gateway.context import Calling, Number, Paged
from greenroom_gateway.routing import needs, new_router

OneCase = Annotated[int | None, Query(ge=0, lt=10**9, description="Only the marks of this case.")]

router = new_router("judging")


@router.put("/runs/{run_id}/results/{case}/marks/{requirement}", **needs("editor"))
async def mark_verdict(call: Calling, run_id: str, case: Number, requirement: Number, mark: NewMark) -> Mark:
    """`requirement` counts a result's requirements from 0. The model's verdict and the outcome stay as they are."""
    result = await call.ask(GetResult, run_id=run_id, case=case)
    judged = result.requirements[requirement : requirement + 1]
    if not judged or judged[0].decided_by != "model":
        raise NotFound(f"This result has no verdict of a model for requirement {requirement}.")
    return await call.ask(
        judge.MarkVerdict,
        run_id=run_id,
        case=case,
        requirement=requirement,
        judge_model=result.judge_model,
        verdict=judged[0].verdict,
        mark=mark,
        marked_by=call.caller.id,
    )


@router.delete("/runs/{run_id}/results/{case}/marks/{requirement}", status_code=204, **needs("editor"))
async def remove_mark(call: Calling, run_id: str, case: Number, requirement: Number) -> None:
    await call.ask(GetRun, run_id=run_id)
    await call.ask(judge.RemoveMark, run_id=run_id, case=case, requirement=requirement)


@router.get("/runs/{run_id}/marks", **needs("viewer"))
async def list_marks(call: Calling, run_id: str, paging: Paged, case: OneCase = None) -> Page[Mark]:
    await call.ask(GetRun, run_id=run_id)
    return await call.ask(judge.ListMarks, run_id=run_id, paging=paging, case=case)


@router.get("/judge/agreement", **needs("viewer"))
async def get_agreement(call: Calling) -> list[Agreement]:
    """For each judge model, from the verdicts that people have marked."""
    return await call.ask(judge.GetAgreement)


@router.post("/judge/verdicts", **needs("editor"))
async def judge_answer(call: Calling, given: AnswerToJudge) -> JudgedAnswer:
    """Judges one given answer, and stores nothing."""
    organisation = await call.organisation()
    organisation.settings.require_allowed(given.model, "model")
    model = given.model or call.helper_models(organisation).judge
    if model is None:
        raise Invalid.field("model", "Name a model: no judge model is set")
    return await call.ask(judge.JudgeAnswer, model=model, given=given)
