"""Runs, their results, and comparisons."""

from fastapi import APIRouter, Response

from greenroom_common.api.judging import NewMark
from greenroom_common.api.results import Result
from greenroom_common.api.runs import Run
from greenroom_console.domain.addresses import url
from greenroom_console.domain.presenting import by_weight, chart_points, paged
from greenroom_console.visit import Visiting

LISTED_RUNS = 30

router = APIRouter()


@router.get("/agents/{agent_id}/history")
def list_runs(visit: Visiting, agent_id: str) -> Response:
    wanted = {"labelled": bool(visit.query["labelled"]), "label": visit.query["label"], "cursor": visit.query["cursor"]}
    page = visit.api.page(Run, "agents", agent_id, "runs", limit=LISTED_RUNS, **wanted)
    return visit.show("history", agent=visit.api.agent_summary(agent_id), page=page, points=chart_points(page.items))


@router.get("/runs/{run_id}")
def show_run(visit: Visiting, run_id: str) -> Response:
    run = visit.api.run(run_id)
    page = visit.api.page(
        Result, "runs", run_id, "results", outcome=visit.query["outcome"], cursor=visit.query["cursor"]
    )
    recent = visit.api.page(Run, "agents", run.agent_id, "runs", limit=LISTED_RUNS, label=run.label).items
    earlier = [each for each in recent if each.finished_at and each.started_at < run.started_at]
    return visit.show("run", agent=visit.api.agent_summary(run.agent_id), run=run, page=page, earlier=earlier)


@router.get("/runs/{run_id}/results/{case}")
def show_result(visit: Visiting, run_id: str, case: int) -> Response:
    run, result = visit.api.run(run_id), visit.api.result(run_id, case)
    marks = {mark.requirement: mark for mark in visit.api.marks(run_id, case=case)}
    return visit.show("result", agent=visit.api.agent_summary(run.agent_id), run=run, result=result, marks=marks)


@router.post("/runs/{run_id}/results/{case}/marks/{requirement}")
def mark(visit: Visiting, run_id: str, case: int, requirement: int) -> Response:
    said = visit.form["mark"]
    if said:
        new = NewMark(right=said == "right", should_be=None if said in {"right", "wrong"} else said)
        visit.api.mark(run_id, case, requirement, right=new.right, should_be=new.should_be)
    else:
        visit.api.remove_mark(run_id, case, requirement)
    return visit.go(url("runs", run_id, "results", case))


@router.get("/runs/{run_id}/compare")
def compare(visit: Visiting, run_id: str) -> Response:
    run = visit.api.run(run_id)
    comparison = visit.api.compare(run_id, visit.query.optional("baseline"), only_moved=True)
    page = paged(by_weight(comparison.tests), visit.query["cursor"])
    return visit.show("compare", agent=visit.api.agent_summary(run.agent_id), run=run, comparison=comparison, page=page)
