"""What the catalog freezes for a forecast, and the forecaster's messages."""

from datetime import datetime
from typing import Literal

from greenroom_common.api.base import Shape


class Asked(Shape):
    """The customer's side of one website conversation. The agent's answers are left out: they may be wrong."""

    id: str
    time: datetime
    messages: list[str]
    """The customer's first few, each cut short."""
    thumbs_down: bool


class Traffic(Shape):
    """A document. Its owner is the forecast."""

    asked: list[Asked]
    """An even sample of the period, if it holds too many."""
    tested: list[str]
    """What each test asks: its customer's messages, or a simulation's goal."""
    instructions: str
    """The start of the agent's own, as the one source of facts."""
    tags: list[str]
    """Those that the tests use."""
    tested_from: list[str] = []
    """The conversations that those tests were made from."""

    def quotes(self, conversation_id: str) -> bool:
        return conversation_id in self.tested_from or any(each.id == conversation_id for each in self.asked)


class FrozenTraffic(Shape):
    agent_id: str
    ref: str | None
    """Null if there were no conversations in the period."""
    conversations: int
    since: datetime
    until: datetime


class MakeForecast(Shape):
    type: Literal["forecast.make.v1"] = "forecast.make.v1"
    organisation_id: str
    agent_id: str
    forecast_id: str
    traffic_ref: str
    model: str
    expires_at: datetime
    trace: str | None = None


class ForecastEnded(Shape):
    type: Literal["forecast.ended.v1"] = "forecast.ended.v1"
    organisation_id: str
    forecast_id: str
    result_ref: str | None
    """Null if the work could not be done."""
