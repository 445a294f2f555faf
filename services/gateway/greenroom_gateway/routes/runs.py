from typing import Annotated

from fastapi import Header, Response
from fastapi.sse import EventSourceResponse

from greenroom_common.api.outcomes import Outcome
from greenroom_common.api.paging import Page
from greenroom_common.api.problems import Invalid
from greenroom_common.api.results import Purpose, Result
from greenroom_common.api.runs import NewPreview, NewRun, Run, RunOptions, StopRequest
from greenroom_common.api.tools import Platform
from greenroom_common.requests import orchestrator
from greenroom_common.requests.catalog import FindAgent, GetRunOptions
from greenroom_gateway import starting
from greenroom_gateway.context import Calling, Filter, IdempotencyKey, Number, Paged
from greenroom_gateway.routing import needs, new_router

router = new_router("runs")

_RUN_ALL, _AFTER_CURRENT = NewRun(), StopRequest()
_SERVER_SENT_EVENT = {
    "type": "object",
    "required": ["id", "event", "data"],
    "properties": {
        "id": {"type": "string"},
        "event": {"type": "string"},
        "data": {
            "type": "string",
            "contentMediaType": "application/json",
            "contentSchema": {"$ref": "#/components/schemas/RunEvent"},
        },
    },
}


@router.post("/agents/{agent_id}/runs", status_code=202, **needs("editor", large=True))
async def start_run(call: Calling, agent_id: str, new: NewRun = _RUN_ALL, key: IdempotencyKey = None) -> Run:
    """The server drives the run from here on. While one is active, a second start gets 409."""
    return await starting.start_run(call, agent_id, new, key)


@router.get("/agents/{agent_id}/runs", **needs("viewer"))
async def list_runs(
    call: Calling, agent_id: str, paging: Paged, label: Filter = None, labelled: bool = False
) -> Page[Run]:
    """Newest first: the agent's own history, the runs of one `label`, or with `labelled` those of any."""
    await call.ask(FindAgent, agent_id=agent_id)
    return await call.ask(orchestrator.ListRuns, agent_id=agent_id, paging=paging, label=label, labelled=labelled)


@router.get("/agents/{agent_id}/run-options", **needs("viewer"))
async def get_run_options(call: Calling, agent_id: str, platform: Platform | None = None) -> RunOptions:
    """The default settings, and every tool: its modes, whether it can take real actions, or why it is unavailable."""
    return await call.ask(GetRunOptions, agent_id=agent_id, platform=platform)


@router.post("/agents/{agent_id}/previews", **needs("editor"))
async def preview_test(call: Calling, agent_id: str, new: NewPreview, key: IdempotencyKey = None) -> Result:
    """Runs one test and answers with its result. It works beside an active run, and leaves no history."""
    return await starting.preview(call, agent_id, new, key)


@router.get("/runs/{run_id}", **needs("viewer"))
async def get_run(call: Calling, run_id: str) -> Run:
    return await call.ask(orchestrator.GetRun, run_id=run_id)


@router.post("/runs/{run_id}/stop", **needs("editor"))
async def stop_run(call: Calling, run_id: str, stop: StopRequest = _AFTER_CURRENT) -> Run:
    return await call.ask(orchestrator.StopRun, run_id=run_id, mode=stop.mode)


@router.get("/runs/{run_id}/results", **needs("viewer"))
async def list_results(
    call: Calling,
    run_id: str,
    paging: Paged,
    outcome: Outcome | None = None,
    test_id: Filter = None,
    purpose: Purpose = "run",
) -> Page[Result]:
    """The cases that have finished, in the order of their tests."""
    return await call.ask(
        orchestrator.ListResults, run_id=run_id, paging=paging, outcome=outcome, test_id=test_id, purpose=purpose
    )


@router.get("/runs/{run_id}/results/{case}", **needs("viewer"))
async def get_result(call: Calling, run_id: str, case: Number) -> Result:
    return await call.ask(orchestrator.GetResult, run_id=run_id, case=case)


@router.get(
    "/runs/{run_id}/events",
    response_class=Response,
    responses={
        200: {
            "description": "The `data` of each server-sent event is a `RunEvent`, and its `id` is the sequence.",
            "content": {"text/event-stream": {"schema": _SERVER_SENT_EVENT}},
        },
        204: {"description": "The run has ended, and you have seen all its events."},
    },
    **needs("viewer"),
)
async def watch_run(
    call: Calling, run_id: str, after: Annotated[int, Header(alias="Last-Event-ID", ge=0)] = 0
) -> Response:
    """The run's CloudEvents as server-sent events, from the first or from `Last-Event-ID`, to its end."""
    run = await get_run(call, run_id)
    if run.finished_at and after >= run.sequence:
        return Response(status_code=204)
    if after > run.sequence:
        raise Invalid.field("Last-Event-ID", "This run has no such event yet", run.sequence)
    return EventSourceResponse(
        call.gateway.watching.stream(call.caller.organisation_id, run_id, after),
        headers={"Cache-Control": "no-store", "X-Accel-Buffering": "no"},
    )
