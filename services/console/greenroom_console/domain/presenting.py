"""Arranges what the API gives for the eye."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from greenroom_common.api.comparisons import TestComparison
from greenroom_common.api.paging import Page
from greenroom_common.api.results import JudgedRequirement
from greenroom_common.api.runs import Run
from greenroom_common.api.tests import ReplayTest, TestDefinition

CHART_LEFT, CHART_RIGHT, CHART_TOP, CHART_BOTTOM = 70, 740, 28, 168
ROWS = 50


@dataclass(frozen=True, slots=True)
class Point:
    run: Run
    x: float
    y: float
    new_revision: bool


def paged[Item](items: Sequence[Item], cursor: str) -> Page[Item]:
    """For a list that the API gives whole."""
    start = int(cursor) if cursor.isdecimal() and len(cursor) < 10 else 0
    return Page(items=items[start : start + ROWS], next_cursor=str(start + ROWS) if start + ROWS < len(items) else None)


def title_of(test: TestDefinition) -> str:
    return test.conversation[-1].text if isinstance(test, ReplayTest) else test.name


def highlighted(text: str, requirements: Sequence[JudgedRequirement]) -> list[tuple[str, str | None]]:
    """The text in pieces, each with the verdict that quotes it. Where quotations overlap, an objection shows."""
    spans = [
        (start, start + len(each.quote), each.verdict)
        for each in sorted(requirements, key=lambda each: each.verdict == "met")
        if each.quote and (start := text.find(each.quote)) >= 0
    ]
    cuts = sorted({0, len(text), *(edge for start, end, _ in spans for edge in (start, end))})
    return [
        (text[left:right], next((verdict for start, end, verdict in spans if start <= left < end), None))
        for left, right in pairwise(cuts)
    ]


def chart_points(newest_first: Sequence[Run]) -> list[Point]:
    runs = [run for run in reversed(newest_first) if run.finished_at and run.pass_rate is not None]
    step = (CHART_RIGHT - CHART_LEFT) / max(1, len(runs) - 1)
    return [
        Point(
            run,
            round(CHART_LEFT + place * step, 1),
            round(CHART_BOTTOM - (run.pass_rate or 0) * (CHART_BOTTOM - CHART_TOP), 1),
            run.revision is not None and (place == 0 or run.revision != runs[place - 1].revision),
        )
        for place, run in enumerate(runs)
    ]


def by_weight(tests: Sequence[TestComparison]) -> list[TestComparison]:
    """Confirmed regressions first, and last the tests in which only a requirement moved."""

    def rank(test: TestComparison) -> int:
        return ["regressed", "improved", "unconfirmed"].index(test.flip.finding or "unconfirmed") if test.flip else 3

    return sorted(tests, key=rank)
