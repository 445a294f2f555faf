"""Drafts of what customers will probably ask next."""

from datetime import datetime
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from greenroom_common.api.agents import AgentConfig
from greenroom_common.api.base import Shape, require_distinct
from greenroom_common.api.outcomes import NO_USAGE, Usage
from greenroom_common.api.runs import MOST_CASES
from greenroom_common.api.tests import Conversation, Expectation, Tags, TestDefinition

ForecastStatus = Literal["running", "finished", "failed"]
Trend = Literal["rising", "steady", "falling"]


class NewForecast(Shape):
    days: Annotated[int, Field(ge=1, le=365)] = 30
    """How far back a conversation counts as recent."""
    agent: AgentConfig | None = None
    """Gives the facts in place of the saved revision, and is not saved."""
    tests: Annotated[list[TestDefinition], Field(max_length=MOST_CASES)] = []
    """Cover their topics as the saved tests do, and are not saved."""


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


class DraftToSave(Shape):
    """One of a forecast's drafts, as it was proposed or edited."""

    id: str
    conversation: Conversation
    expectation: Expectation
    tags: Tags


class SelectedDrafts(Shape):
    drafts: Annotated[list[DraftToSave], Field(min_length=1, max_length=100)]

    @model_validator(mode="after")
    def _each_once(self) -> Self:
        require_distinct([draft.id for draft in self.drafts], "drafts", "id")
        return self


class Draft(DraftToSave):
    """A model's proposal for a test. Nothing has been saved."""

    sources: list[str]
    """Ids of conversations behind it, the most typical first."""
    share: float
    trend: Trend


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
