from collections.abc import Iterator, Sequence

from greenroom.transport import Transport, once, path
from greenroom_common.api.agents import AgentConfig
from greenroom_common.api.forecasts import DraftToSave, Forecast, ForecastSummary, NewForecast, SelectedDrafts
from greenroom_common.api.tests import SavedTest, TestDefinition

_WAIT_SECONDS = 20


class ForecastOperations:
    _api: Transport

    def start_forecast(
        self,
        agent_id: str,
        days: int = 30,
        idempotency_key: str | None = None,
        *,
        agent: AgentConfig | None = None,
        tests: Sequence[TestDefinition] = (),
    ) -> Forecast:
        """`agent` stands in for the saved revision, and `tests` count beside the saved ones. Neither is saved."""
        url, new = path("agents", agent_id, "forecasts"), NewForecast(days=days, agent=agent, tests=tests)
        return self._api.call(Forecast, "POST", url, new, once(idempotency_key))

    def forecast(self, agent_id: str, forecast_id: str) -> Forecast:
        return self._api.call(Forecast, "GET", path("agents", agent_id, "forecasts", forecast_id))

    def wait_for_forecast(self, agent_id: str, forecast_id: str) -> Forecast:
        """Returns once it has finished or failed."""
        url = path("agents", agent_id, "forecasts", forecast_id)
        while True:
            forecast = self._api.call(Forecast, "GET", url, wait=_WAIT_SECONDS)
            if forecast.status != "running":
                return forecast

    def save_drafts(
        self, agent_id: str, forecast_id: str, drafts: Sequence[DraftToSave], idempotency_key: str | None = None
    ) -> list[SavedTest]:
        """All or nothing. Give the forecast's drafts, edited or not. One that has been saved raises `Conflict`."""
        url = path("agents", agent_id, "forecasts", forecast_id, "tests")
        return self._api.call(list[SavedTest], "POST", url, SelectedDrafts(drafts=drafts), once(idempotency_key))

    def forecasts(self, agent_id: str) -> Iterator[ForecastSummary]:
        """Newest first."""
        return self._api.pages(ForecastSummary, path("agents", agent_id, "forecasts"))
