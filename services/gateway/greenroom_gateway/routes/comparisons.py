from greenroom_common.api.comparisons import Comparison, Flip, TestSummary
from greenroom_common.api.paging import Page
from greenroom_common.api.runs import Rejudge, Run
from greenroom_common.requests import orchestrator
from greenroom_gateway.context import Calling, Filter, IdempotencyKey, Paged
from greenroom_gateway.routing import needs, new_router

router = new_router("comparisons")


@router.get("/runs/{run_id}/tests", **needs("viewer"))
async def list_test_summaries(call: Calling, run_id: str, paging: Paged) -> Page[TestSummary]:
    """For each test: passes out of trials, pass^k, and whether it is flaky."""
    return await call.ask(orchestrator.ListTestSummaries, run_id=run_id, paging=paging)


@router.get("/runs/{run_id}/flips", **needs("viewer"))
async def list_flips(call: Calling, run_id: str) -> list[Flip]:
    """The tests that flipped against the run's baseline, with the evidence so far."""
    return await call.ask(orchestrator.ListFlips, run_id=run_id)


@router.get("/runs/{run_id}/comparison", **needs("viewer"))
async def compare_runs(call: Calling, run_id: str, baseline: Filter = None, only_moved: bool = False) -> Comparison:
    """Against the run's own baseline, or the run with the id `baseline`. This runs nothing again.

    `only_moved` leaves the other tests out, and is quicker: it reads no answer of a test that always passed.
    """
    return await call.ask(orchestrator.CompareRuns, run_id=run_id, baseline=baseline, only_moved=only_moved)


@router.post("/runs/{run_id}/rejudgements", status_code=202, **needs("editor"))
async def rejudge_run(call: Calling, run_id: str, rejudge: Rejudge, key: IdempotencyKey = None) -> Run:
    """Starts a labelled run that judges a finished run's answers with another model. No agent is called."""
    new_id = call.id_for("run", key, run_id)
    return await call.ask(
        orchestrator.RejudgeRun,
        run_id=new_id,
        organisation=await call.organisation(),
        source_id=run_id,
        judge_model=rejudge.judge_model,
    )
