"""From a plan and its drafts to what a forecast shows."""

from collections.abc import Sequence
from typing import Literal

from greenroom_common.api.base import Shape
from greenroom_common.api.forecasts import Draft, ForecastTopic
from greenroom_common.api.outcomes import Usage
from greenroom_forecaster.domain.drafting import Drafted
from greenroom_forecaster.domain.plan import Plan

LABEL_CHARACTERS = 100

_CAUSES = {
    "timeout": "did not answer in time",
    "context_too_long": "was given more than it can read",
    "credits_exhausted": "has no credits left",
    "unavailable": "was unavailable",
    "unusable": "gave no usable draft",
}


class Findings(Shape):
    status: Literal["finished", "failed"]
    detail: str | None
    coverage: float | None
    usage: Usage
    topics: list[ForecastTopic]
    drafts: list[Draft]
    sources: list[str]
    """Every conversation that a draft names or a label may quote."""


def findings(plan: Plan, drafted: Sequence[Drafted], embedding_usage: Usage, *, embedding_failed: bool) -> Findings:
    """`drafted` has one entry for each of the plan's chosen topics."""
    topics: list[ForecastTopic] = []
    drafts: list[Draft] = []
    replies = iter(drafted)
    for topic in plan.topics:
        reply, draft_id = next(replies) if topic.chosen else Drafted(), None
        if reply.test:
            draft_id = f"draft_{len(drafts) + 1}"
            written = reply.test.model_dump(include={"conversation", "expectation", "tags"})
            drafts.append(Draft(id=draft_id, sources=topic.sources, share=topic.share, trend=topic.trend, **written))
        facts = topic.model_dump(include={"share", "trend", "thumbs_down", "covered"})
        topics.append(ForecastTopic(label=_label(reply.label or topic.questions[0]), draft_id=draft_id, **facts))
    notes = [_why_fewer(plan, drafted), "The embedding model failed, so topics go by wording." * embedding_failed]
    return Findings(
        status="failed" if drafted and not drafts else "finished",
        detail=" ".join(filter(None, notes)) or None,
        coverage=plan.coverage,
        usage=sum((each.usage for each in drafted), embedding_usage),
        topics=topics,
        drafts=drafts,
        sources=sorted({source for topic in plan.topics for source in topic.sources}),
    )


def _label(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= LABEL_CHARACTERS else f"{line[: LABEL_CHARACTERS - 1]}…"


def _why_fewer(plan: Plan, drafted: Sequence[Drafted]) -> str | None:
    if not plan.topics:
        return "The recent conversations hold only greetings."
    if not drafted:
        return "The saved tests cover every topic."
    if causes := [_CAUSES[each.failure] for each in drafted if each.failure]:
        return f"No draft for {len(causes)} of {len(drafted)} topics: the model {', or '.join(sorted(set(causes)))}."
    return None
