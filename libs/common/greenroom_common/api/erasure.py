"""What erasing a conversation takes with it."""

from greenroom_common.api.base import Shape


class TracedResults(Shape):
    run_id: str
    preview: bool
    cases: list[int]
    """They lose every text, and keep their outcomes."""


class TracedForecast(Shape):
    forecast_id: str
    drafts: list[str]
    """Those that name the conversation as a source. The whole forecast goes, since its topics may quote it too."""


class ConversationTraces(Shape):
    tests: list[str]
    """The saved tests that were made from it, or from a forecast's draft that names it."""
    forecasts: list[TracedForecast]
    results: list[TracedResults]
    """Also those of tests that have since been deleted."""
