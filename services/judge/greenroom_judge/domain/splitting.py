"""An expectation becomes requirements by cuts alone, so nothing in it can be dropped or invented.

Code cuts between sentences and list items. Where a sentence may hold several demands, a model
proposes the cuts, and code keeps them only if its pieces are the text, word for word. A plain limit
on characters is cut out by code, whatever the model proposes.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import regex

from greenroom_common.models.calls import ModelCall, ReplySchema
from greenroom_common.models.structured import TEXT, briefing, first_object_with, object_of
from greenroom_common.prompts import prompt
from greenroom_judge.domain import limits
from greenroom_judge.domain.limit_scope import CONJUNCTION, Surroundings
from greenroom_judge.domain.limits import Limit

type Cuts = Sequence[int]
"""The offsets at which the second and later requirements begin."""
type Span = tuple[int, int]

MOST_REQUIREMENTS = 40

_INSTRUCTIONS = prompt(__package__, "split.md")
_LIMIT_INSTRUCTIONS = f"{_INSTRUCTIONS}\n\n{prompt(__package__, 'split_limits.md')}"
_PIECES = {"requirements": {"type": "array", "items": TEXT}}
_LIMIT = object_of(
    {
        "piece": TEXT,
        "relation": {"type": "string", "enum": list(limits.RELATIONS)},
        "numbers": {"type": "array", "items": {"type": "integer"}},
    }
)
_SCHEMA = ReplySchema("requirements", object_of(_PIECES))
_LIMIT_SCHEMA = ReplySchema("requirements", object_of({**_PIECES, "limits": {"type": "array", "items": _LIMIT}}))

_MONTH = r"(?:Januar|Februar|März|April|Mai|Juni|Juli|August|September|Oktober|November|Dezember)\b"
_MARKER = rf"(?:[-*•–]|\d{{1,2}}(?:\)|\.(?! {_MONTH})))[ \t]+"
_ABBREVIATION = (
    r"\b(?:\p{Ll}|\p{L}\. ?\p{L}|M|(?i:am|im|de[mnrs]|vom|zum|bis|ab) \d{1,2}|(?i:approx|art|bzw|ca|dott|dr|ecc"
    r"|es|evtl|ggf|incl|inkl|max|mind?|mme|mrs?|ms|nr|prof|sig|st|str|tel|vs|zzgl))"
)
# Repeats are bounded, so that a text of unclosed brackets or of blank lines takes linear time.
_ENCLOSED = r"""(?:"[^"\n]{0,1000}+"|„[^„“”\n]*+[“”]|“[^“”\n]*+”|«[^«»\n]*+»|\([^()\n]*+\))"""
_BOUNDARY = regex.compile(
    rf"(?:{_ENCLOSED}|\d\. {_MONTH})(*SKIP)(*FAIL)"
    rf"|(?:(?<=[!?]|(?<!{_ABBREVIATION})\.|[.!?][\"”“»)])[ \t]+(?=[\p{{Lu}}\p{{Lo}}¿¡])"
    r"|(?<=[。！？；])\s*"
    rf"|\n\s{{0,40}}+(?={_MARKER}|[\p{{Lu}}\p{{Lo}}])|(?<=[.!?;])[ \t\r]*\n\s*)"
)
_LEADING_MARKER = regex.compile(rf"^\s*{_MARKER}")
_HEADING = regex.compile(r"[:：][ \t\r]*\n")
_TRAILING_JOINT = regex.compile(r"(?:,| [-–]| ?—)$")
_JOINED = regex.compile(
    r"(?i);|\s(?:and|but|then|und|aber|sowie|dann|e|ed|ma|poi|et|mais|puis|y|pero|en|maar|och|og|i|и|και|ve)\s"
    r"|并且|而且|，并|かつ|그리고"
)
_CLAUSE = regex.compile(
    rf"(?i)(?<=\s)(?={CONJUNCTION}\s|\()|(?<=[;,:]|(?<!{_ABBREVIATION})\.| [-–])\s+|(?<=—)\s*|\n\s*"
)
_MOST_CLAUSES_IN_A_LIMIT = 3
_WORD = regex.compile(r"\w")
_INSIDE_A_WORD = regex.compile(r"(?<=[\p{Lu}\p{Ll}\d]['’]?)[\p{Lu}\p{Ll}\d]|(?<=\d[.,:])\d|(?<=\d)[.,:'’]\d")


@dataclass(frozen=True, slots=True)
class Split:
    cuts: Cuts
    limits: Mapping[int, Limit]
    """The requirements that are plain limits, by their position."""


def sentence_cuts(expectation: str) -> Cuts:
    return _usable(expectation, [boundary.end() for boundary in _BOUNDARY.finditer(expectation)])


def needs_a_model(expectation: str) -> bool:
    return any(_JOINED.search(each) or limits.may_hold_another_languages_limit(each) for each in _open(expectation))


def split_call(expectation: str, model: str, seconds: float) -> ModelCall:
    with_limits = any(map(limits.may_hold_another_languages_limit, _open(expectation)))
    return ModelCall(
        model,
        briefing(_LIMIT_INSTRUCTIONS if with_limits else _INSTRUCTIONS, {"expectation": expectation}),
        seconds,
        reply_schema=_LIMIT_SCHEMA if with_limits else _SCHEMA,
        max_tokens=300 + len(expectation) * (3 if with_limits else 1),
        temperature=0,
    )


def split_of(expectation: str, reply: str = "") -> Split:
    """The split that code makes, with whatever holds of a model's reply."""
    plain = dict(_plain_limits(expectation))
    proposed = proposed_cuts(expectation, reply)
    cuts = sentence_cuts(expectation) if proposed is None else proposed
    outside = [cut for cut in cuts if not any(start < cut < end for start, end in plain)]
    cuts = _usable(expectation, outside, [edge for span in plain for edge in span])
    claims = first_object_with("requirements", reply).get("limits")
    found = (plain.get(span) or _claimed_limit(expectation, span, claims) for span in _spans(expectation, cuts))
    return Split(cuts, {position: limit for position, limit in enumerate(found) if limit})


def limits_among(requirements: Sequence[str]) -> dict[int, Limit]:
    """The plain limits among requirements that someone else has cut, by their position."""
    around = ["", *requirements, ""]
    found = (
        limits.plain_limit(text, Surroundings(previous=previous, following=following))
        for previous, text, following in zip(around, requirements, around[2:], strict=False)
    )
    return {position: limit for position, limit in enumerate(found) if limit}


def proposed_cuts(expectation: str, reply: str) -> Cuts | None:
    """None if the reply is not pieces of the expectation, in order."""
    pieces = first_object_with("requirements", reply).get("requirements")
    if not isinstance(pieces, list) or not pieces or not all(isinstance(piece, str) for piece in pieces):
        return None
    starts, position = [], 0
    for piece in pieces:
        words = piece[: 2 * len(expectation)].strip(" .,;").split()
        found = regex.compile(r"\s+".join(map(regex.escape, words)), regex.I).search(expectation, position)
        if not words or not found or any(_inside_a_word(expectation, edge) for edge in found.span()):
            return None
        # What the model skipped goes with the piece that follows: "and", or a "not" that it lost.
        skipped = _WORD.search(expectation, position, found.start())
        starts.append(skipped.start() if skipped else found.start())
        position = found.end()
    left_over = [cut for cut in sentence_cuts(expectation) if cut >= position]
    return _usable(expectation, [*starts[1:], *left_over])


def requirements_of(expectation: str, cuts: Cuts) -> list[str]:
    pieces = (expectation[start:end] for start, end in _spans(expectation, cuts))
    return [_TRAILING_JOINT.sub("", _LEADING_MARKER.sub("", piece).strip()) or piece for piece in pieces]


def _spans(text: str, cuts: Cuts) -> list[Span]:
    return list(pairwise([0, *cuts, len(text)]))


def _open(expectation: str) -> list[str]:
    """The stretches of text that are not plain limits."""
    edges = [0, *(edge for span, _ in _plain_limits(expectation) for edge in span), len(expectation)]
    return [expectation[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)]


def _plain_limits(expectation: str) -> Iterator[tuple[Span, Limit]]:
    if not limits.is_about_length(expectation):
        return
    spans = _spans(expectation, sentence_cuts(expectation))
    around = ["", *(expectation[start:end] for start, end in spans), ""]
    for (offset, _), previous, sentence, following in zip(spans, around, around[1:], around[2:], strict=False):
        for (start, end), limit in _limits_in(sentence, previous, following):
            yield (offset + start, offset + end), limit


def _limits_in(sentence: str, previous: str, following: str) -> Iterator[tuple[Span, Limit]]:
    marker = _LEADING_MARKER.match(sentence)
    first = marker.end() if marker else 0
    edges = sorted({first, *(each.end() for each in _CLAUSE.finditer(sentence, first)), len(sentence)})
    taken = first
    for position, start in enumerate(edges):
        # The longest candidate first: "between 100 and 300 characters" looks like two clauses.
        for end in reversed(edges[position + 1 :][:_MOST_CLAUSES_IN_A_LIMIT]) if start >= taken else ():
            before, clause, after = sentence[first:start], sentence[start:end], sentence[end:]
            if limit := limits.plain_limit(clause, Surroundings(before, after, previous, following)):
                yield (start if before else 0, end), limit
                taken = end
                break


def _claimed_limit(expectation: str, span: Span, claims: Any) -> Limit | None:
    start, end = span
    piece = _LEADING_MARKER.sub("", expectation[start:end])
    for claim in claims if isinstance(claims, list) else ():
        match claim:
            case {"piece": str(text), "relation": str(relation), "numbers": list(numbers)} if _says(piece, text):
                sentences = _spans(expectation, sentence_cuts(expectation))
                around = "".join(expectation[left:right] for left, right in sentences if left < end and start < right)
                return limits.recognised_limit(piece, relation, numbers, around)
    return None


def _says(piece: str, text: str) -> bool:
    """Whether a text is the whole piece, but for punctuation and a conjunction that opens it."""
    joint = _JOINED.match(f" {piece}")
    return _WORD.findall(text.casefold()) in (
        _WORD.findall(piece.casefold()),
        _WORD.findall(f" {piece}"[joint.end() if joint else 0 :].casefold()),
    )


def _inside_a_word(text: str, offset: int) -> bool:
    """A number such as 1,000 or 13:00 is one word, and so is "don't"."""
    return bool(_INSIDE_A_WORD.match(text, offset))


def _usable(expectation: str, candidates: Sequence[int], limit_edges: Sequence[int] = ()) -> Cuts:
    """Drops cuts that would leave a piece without words, or part a list from the line that introduces it."""
    cuts: list[int] = []
    for cut in sorted({*candidates, *limit_edges}):
        line_start = expectation.rfind("\n", 0, cut) + 1
        if _LEADING_MARKER.fullmatch(expectation[line_start:cut]):
            cut = line_start
        before = _LEADING_MARKER.sub("", expectation[cuts[-1] if cuts else 0 : cut])
        parts_a_list = _introduces(before, expectation[cut:]) and (cut not in limit_edges or "\n" in before)
        if _WORD.search(before) and _WORD.search(expectation, cut) and not parts_a_list:
            cuts.append(cut)
    every = -(-(len(cuts) + 1) // MOST_REQUIREMENTS)
    return cuts[every - 1 :: every]


def _introduces(before: str, after: str) -> bool:
    """A list stays with its heading: "Must not mention:" turns the meaning of every item under it."""
    if before.rstrip().endswith((":", "：")):
        return True
    return bool(_HEADING.search(before) and _LEADING_MARKER.match(after))
