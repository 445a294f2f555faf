from datetime import timedelta
from typing import Annotated

from fastapi import Query

from greenroom_common import clock
from greenroom_common.api.forecasts import Forecast, ForecastSummary, NewForecast, SelectedDrafts
from greenroom_common.api.paging import Page
from greenroom_common.api.tests import SavedTest
from greenroom_common.digests import digest
from greenroom_common.requests.catalog import FindAgent, FreezeTraffic, GetDraftingContext, SaveDrafts
from greenroom_common.requests.forecaster import GetForecast, ListForecasts, StartForecast
from greenroom_common.storage.documents import encode
from greenroom_gateway.context import Call, Calling, IdempotencyKey, Paged
from greenroom_gateway.routing import needs, new_router

FORECAST_LIFE = timedelta(days=90)

Wait = Annotated[float, Query(ge=0, le=30, description="Seconds to wait for a running forecast's end.")]

router = new_router("forecasts")


@router.post("/agents/{agent_id}/forecasts", status_code=202, **needs("editor", large=True))
async def start_forecast(call: Calling, agent_id: str, new: NewForecast, key: IdempotencyKey = None) -> Forecast:
    """Drafts tests from recent website conversations. It changes neither the agent nor its tests."""
    forecast_id, expires_at = call.id_for("forecast", key, agent_id), clock.now() + FORECAST_LIFE
    traffic = await call.ask(FreezeTraffic, agent_id=agent_id, owner=forecast_id, new=new, expires_at=expires_at)
    model = await _drafting_model(call, agent_id, new) if traffic.ref else None
    return await call.ask(
        StartForecast,
        agent_id=agent_id,
        forecast_id=forecast_id,
        request_digest=digest(encode(new)),
        days=new.days,
        traffic=traffic,
        model=model,
        expires_at=expires_at,
    )


@router.get("/agents/{agent_id}/forecasts", **needs("viewer"))
async def list_forecasts(call: Calling, agent_id: str, paging: Paged) -> Page[ForecastSummary]:
    """Newest first. A forecast is kept for 90 days."""
    await call.ask(FindAgent, agent_id=agent_id)
    return await call.ask(ListForecasts, agent_id=agent_id, paging=paging)


@router.get("/agents/{agent_id}/forecasts/{forecast_id}", **needs("viewer"))
async def get_forecast(call: Calling, agent_id: str, forecast_id: str, wait: Wait = 0) -> Forecast:
    await call.ask(FindAgent, agent_id=agent_id)
    return await call.ask(GetForecast, agent_id=agent_id, forecast_id=forecast_id, wait_seconds=wait)


@router.post("/agents/{agent_id}/forecasts/{forecast_id}/tests", status_code=201, **needs("editor", large=True))
async def save_drafts(
    call: Calling, agent_id: str, forecast_id: str, selected: SelectedDrafts, key: IdempotencyKey = None
) -> list[SavedTest]:
    """All or nothing, each as a new test that goes when one of its sources is erased. A saved draft gets 409."""
    forecast = await call.ask(GetForecast, agent_id=agent_id, forecast_id=forecast_id)
    return await call.ask(
        SaveDrafts,
        agent_id=agent_id,
        creation_id=call.id_for("drafts", key, agent_id),
        forecast_id=forecast_id,
        drafts=selected.drafts,
        sources={draft.id: draft.sources for draft in forecast.drafts},
    )


async def _drafting_model(call: Call, agent_id: str, new: NewForecast) -> str:
    if new.agent:
        return await call.drafting_model(new.agent.model)
    return await call.drafting_model((await call.ask(GetDraftingContext, agent_id=agent_id)).agent_model)
