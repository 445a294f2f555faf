"""The run block's buttons."""

from fastapi import APIRouter, Response

from greenroom_common.api.runs import NewRun, StopMode
from greenroom_console.domain.addresses import own, url
from greenroom_console.run_block import RunBlock
from greenroom_console.visit import Visiting

router = APIRouter()


@router.post("/agents/{agent_id}/run-settings")
def choose(visit: Visiting, agent_id: str) -> Response:
    block = RunBlock(visit, agent_id)
    block.take_form()
    return block.remember(visit.go(own(visit.form["next"])))


@router.post("/agents/{agent_id}/runs")
def start(visit: Visiting, agent_id: str) -> Response:
    block, test_ids = RunBlock(visit, agent_id), visit.form.all("test_id")
    block.take_form()
    baseline = "last" if block.choices.compare and not test_ids else None
    run = visit.api.start_run(agent_id, NewRun(settings=block.settings, test_ids=test_ids or None, baseline=baseline))
    return block.remember(visit.go(own(visit.form["next"]) if test_ids else url("runs", run.id)))


@router.post("/runs/{run_id}/stop")
def stop(visit: Visiting, run_id: str, mode: StopMode) -> Response:
    visit.api.stop_run(run_id, mode)
    return visit.go(own(visit.form["next"]))
