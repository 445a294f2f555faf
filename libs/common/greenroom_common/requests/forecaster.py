from datetime import datetime
from typing import ClassVar

from greenroom_common.api.forecasts import Forecast, ForecastSummary
from greenroom_common.api.paging import Page, Paging
from greenroom_common.messages.forecasts import FrozenTraffic
from greenroom_common.requests.base import Request


class ForecasterRequest[Reply](Request[Reply]):
    service: ClassVar[str] = "forecaster"
    agent_id: str


class StartForecast(ForecasterRequest[Forecast]):
    """`forecast_id` follows from the caller's idempotency key, so a repeat finds the first."""

    forecast_id: str
    request_digest: str
    days: int
    traffic: FrozenTraffic
    model: str | None
    """Null if there is no traffic to draft from."""
    expires_at: datetime


class GetForecast(ForecasterRequest[Forecast]):
    forecast_id: str
    wait_seconds: float = 0


class ListForecasts(ForecasterRequest[Page[ForecastSummary]]):
    paging: Paging
