from collections.abc import Iterator

from greenroom.transport import Transport, once, path
from greenroom_common.api.forecasts import Forecast, ForecastSummary, NewForecast

_WAIT_SECONDS = 20


class ForecastOperations:
    _api: Transport

    def start_forecast(self, agent_id: str, days: int = 30, idempotency_key: str | None = None) -> Forecast:
        url = path("agents", agent_id, "forecasts")
        return self._api.call(Forecast, "POST", url, NewForecast(days=days), once(idempotency_key))

    def forecast(self, agent_id: str, forecast_id: str) -> Forecast:
        return self._api.call(Forecast, "GET", path("agents", agent_id, "forecasts", forecast_id))

    def wait_for_forecast(self, agent_id: str, forecast_id: str) -> Forecast:
        """Returns once it has finished or failed. To save drafts, give each one's `as_test()` to `import_tests`."""
        url = path("agents", agent_id, "forecasts", forecast_id)
        while True:
            forecast = self._api.call(Forecast, "GET", url, wait=_WAIT_SECONDS)
            if forecast.status != "running":
                return forecast

    def forecasts(self, agent_id: str) -> Iterator[ForecastSummary]:
        """Newest first."""
        return self._api.pages(ForecastSummary, path("agents", agent_id, "forecasts"))
