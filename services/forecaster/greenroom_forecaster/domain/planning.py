"""From questions to ranked topics, and the choice of those that get a draft."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from greenroom_common.api.forecasts import Trend
from greenroom_common.messages.forecasts import Asked, Traffic
from greenroom_forecaster.domain.coverage import covered
from greenroom_forecaster.domain.grouping import Groups, grouped
from greenroom_forecaster.domain.personal_details import without_rare_names
from greenroom_forecaster.domain.plan import Plan, Topic
from greenroom_forecaster.domain.questions import Questions, words_in
from greenroom_forecaster.domain.similarity import similarities
from greenroom_forecaster.domain.trends import Timeline

MOST_DRAFTS = 10
KEPT_FOR_RISING = 3
MOST_TOPICS = 50
MOST_SOURCES = 20
EXAMPLES = 5
# A conversation with a thumbs down counts this many times more.
THUMBS_DOWN = 2
# A word that this many different questions use is taken to be nobody's name.
COMMON = 5


@dataclass(frozen=True, slots=True)
class _Candidate:
    questions: list[str]
    quoted: list[str]
    """The conversations whose words these are. They lead the sources, so that erasure finds the forecast."""
    asked: list[Asked]
    covered: bool
    trend: Trend
    expected_share: float

    @property
    def thumbs_down(self) -> float:
        return sum(each.thumbs_down for each in self.asked) / len(self.asked)

    @property
    def priority(self) -> float:
        return self.expected_share * (1 + THUMBS_DOWN * self.thumbs_down)


def plan_for(traffic: Traffic, questions: Questions, embeddings: bytes | None) -> Plan:
    """`embeddings` has a vector of 32-bit floats for each of `questions.texts`."""
    if not questions.asked:
        return Plan(topics=[], coverage=None, instructions=traffic.instructions, tags=traffic.tags)
    candidates, groups = _candidates(questions, embeddings)
    chosen = _choose(candidates, groups)
    ranked = sorted(range(len(candidates)), key=lambda place: -candidates[place].priority)
    listed = [*chosen, *(place for place in ranked if place not in chosen)][:MOST_TOPICS]
    total, is_common = sum(len(each.asked) for each in candidates), _common_words(questions, traffic.instructions)
    return Plan(
        topics=[_topic(candidates[place], total, is_common, place in chosen) for place in ranked if place in listed],
        coverage=sum(len(each.asked) for each in candidates if each.covered) / total,
        instructions=traffic.instructions,
        tags=traffic.tags,
    )


def _candidates(questions: Questions, embeddings: bytes | None) -> tuple[list[_Candidate], Groups]:
    texts, asked = questions.texts, list(questions.asked.values())
    alike, tests = np.vsplit(similarities(texts, len(asked), embeddings), [len(asked)])
    groups = grouped(alike, np.array([len(each) for each in asked], np.float32), by_meaning=embeddings is not None)
    timeline = Timeline(conversation.time for each in asked for conversation in each)
    candidates = []
    for members, is_covered in zip(groups.members, covered(groups.members, alike, tests), strict=True):
        own = [conversation for member in members for conversation in asked[member]]
        outlook = timeline.outlook([conversation.time for conversation in own])
        examples = members[:EXAMPLES]
        quoted = [asked[member][0].id for member in examples]
        candidates.append(_Candidate([texts[member] for member in examples], quoted, own, is_covered, *outlook))
    return candidates, groups


def _choose(candidates: Sequence[_Candidate], groups: Groups) -> list[int]:
    """One at a time. Each choice lowers the topics that overlap it, so that two drafts do not ask the same."""
    worth = np.array([each.priority for each in candidates]) * groups.cohesion
    open_places = [place for place, each in enumerate(candidates) if not each.covered]
    chosen: list[int] = []
    while open_places and len(chosen) < MOST_DRAFTS:
        rising = [place for place in open_places if candidates[place].trend == "rising"]
        best = max(rising if rising and len(chosen) < KEPT_FOR_RISING else open_places, key=lambda place: worth[place])
        chosen.append(best)
        open_places.remove(best)
        worth *= 1 - groups.overlap[best]
    return chosen


def _common_words(questions: Questions, instructions: str) -> Callable[[str], bool]:
    uses = Counter(word for question in questions.asked for word in set(words_in(question)))
    common = {word for word, count in uses.items() if count >= COMMON} | {"i", "i'm", "i've", "i'd", "i'll"}
    common.update(words_in(instructions))
    return lambda written: written.isupper() or common.issuperset(words_in(written))


def _topic(candidate: _Candidate, total: int, is_common: Callable[[str], bool], chosen: bool) -> Topic:
    return Topic(
        questions=[without_rare_names(question, is_common) for question in candidate.questions],
        sources=list(dict.fromkeys([*candidate.quoted, *(each.id for each in candidate.asked)]))[:MOST_SOURCES],
        share=len(candidate.asked) / total,
        trend=candidate.trend,
        thumbs_down=candidate.thumbs_down,
        covered=candidate.covered,
        chosen=chosen,
    )
