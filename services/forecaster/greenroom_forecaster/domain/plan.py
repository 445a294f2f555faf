"""The topics of a forecast, before any model has written for it."""

from greenroom_common.api.base import Shape
from greenroom_common.api.forecasts import Trend


class Topic(Shape):
    questions: list[str]
    """A few, the most typical first, without personal details."""
    sources: list[str]
    share: float
    trend: Trend
    thumbs_down: float
    covered: bool
    chosen: bool
    """It is to get a draft."""


class Plan(Shape):
    topics: list[Topic]
    """The most pressing first."""
    coverage: float | None
    instructions: str
    tags: list[str]

    @property
    def chosen(self) -> list[Topic]:
        return [topic for topic in self.topics if topic.chosen]
