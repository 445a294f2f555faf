"""Drafts of what customers will probably ask next."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import Field

from greenroom_common.api.base import Shape
from greenroom_common.api.outcomes import NO_USAGE, Usage
from greenroom_common.api.tests import Conversation, Expectation, ReplayTest, Tags

ForecastStatus = Literal["running", "finished", "failed"]
Trend = Literal["rising", "steady", "falling"]


class NewForecast(Shape):
    days: Annotated[int, Field(ge=1, le=365)] = 30
    """How far back a conversation counts as recent."""


class ForecastTopic(Shape):
    label: str
    share: float
    """Of the recent conversations that ask something, from 0 to 1."""
    trend: Trend
    thumbs_down: float
    """The share of its conversations that got one."""
    covered: bool
    """A saved test asks about it."""
    draft_id: str | None = None


class Draft(Shape):
    """A model's proposal for a test. Nothing has been saved."""

    id: str
    conversation: Conversation
    expectation: Expectation
    tags: Tags
    sources: list[str]
    """Ids of conversations behind it, the most typical first."""
    share: float
    trend: Trend

    def as_test(self) -> ReplayTest:
        return ReplayTest(conversation=self.conversation, expectation=self.expectation, tags=self.tags)


class ForecastSummary(Shape):
    id: str
    agent_id: str
    status: ForecastStatus
    detail: str | None = None
    """Why it failed, or has fewer drafts than it might."""
    created_at: datetime
    days: int
    conversations: int
    """Website conversations in those days."""
    coverage: float | None = None
    """The share of recent traffic that the saved tests cover. Null until it is known, or with no traffic."""
    usage: Usage = NO_USAGE


class Forecast(ForecastSummary):
    topics: list[ForecastTopic] = []
    """The most pressing first."""
    drafts: list[Draft] = []
