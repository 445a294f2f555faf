"""An expectation becomes requirements by cuts alone, so nothing in it can be dropped or invented.

Code cuts between sentences and list items. Where a sentence may hold several demands, a model
proposes the cuts, and code keeps them only if its pieces are the text, word for word.
"""

from collections.abc import Sequence
from itertools import pairwise

import regex

from greenroom_common.models.calls import ModelCall, ReplySchema
from greenroom_common.models.structured import TEXT, RepeatedKey, briefing, json_objects, object_of
from greenroom_common.prompts import prompt

Cuts = Sequence[int]
"""The offsets at which the second and later requirements begin."""

MOST_REQUIREMENTS = 40

_INSTRUCTIONS = prompt(__package__, "split.md")
_SCHEMA = ReplySchema("requirements", object_of({"requirements": {"type": "array", "items": TEXT}}))

_MARKER = r"(?:[-*•–]|\d{1,2}[.)])[ \t]+"
_ABBREVIATION = (
    r"\b(?:\p{Ll}|\p{L}\. ?\p{L}|M|(?i:am|im|de[mnrs]|vom|zum|bis|ab) \d{1,2}|(?i:approx|art|bzw|ca|dott|dr|ecc"
    r"|es|evtl|ggf|incl|inkl|max|mind|mme|mrs?|ms|nr|prof|sig|st|str|tel|vs|zzgl))"
)
_MONTH = r"(?:Januar|Februar|März|April|Mai|Juni|Juli|August|September|Oktober|November|Dezember)\b"
_BOUNDARY = regex.compile(
    rf"""(?:"[^"\n]*"|„[^“”\n]*[“”]|“[^”\n]*”|«[^»\n]*»|\([^)\n]*\)|\d\. {_MONTH})(*SKIP)(*FAIL)"""
    rf"|(?:(?<=[!?]|(?<!{_ABBREVIATION})\.|[.!?][\"”“»)])[ \t]+(?=[\p{{Lu}}\p{{Lo}}¿¡])"
    r"|(?<=[。！？；])\s*"
    rf"|\n\s*(?={_MARKER}|[\p{{Lu}}\p{{Lo}}])|(?<=[.!?;])[ \t\r]*\n\s*)"
)
_LEADING_MARKER = regex.compile(rf"^\s*{_MARKER}")
_JOINED = regex.compile(
    r"(?i);|\s(?:and|but|then|und|aber|sowie|dann|e|ed|ma|poi|et|mais|puis|y|pero|en|maar|och|og|i|и|και|ve)\s"
    r"|并且|而且|，并|かつ|그리고"
)
_WORD = regex.compile(r"\w")


def sentence_cuts(expectation: str) -> Cuts:
    return _usable(expectation, [boundary.end() for boundary in _BOUNDARY.finditer(expectation)])


def needs_a_model(expectation: str) -> bool:
    return bool(_JOINED.search(expectation))


def split_call(expectation: str, model: str, seconds: float) -> ModelCall:
    return ModelCall(
        model,
        briefing(_INSTRUCTIONS, {"expectation": expectation}),
        seconds,
        reply_schema=_SCHEMA,
        max_tokens=300 + len(expectation),
        temperature=0,
    )


def proposed_cuts(expectation: str, reply: str) -> Cuts | None:
    """None if the reply is not pieces of the expectation, in order."""
    try:
        pieces = next(json_objects(reply), {}).get("requirements")
    except RepeatedKey:
        return None
    if not isinstance(pieces, list) or not pieces or not all(isinstance(piece, str) for piece in pieces):
        return None
    starts, position = [], 0
    for piece in pieces:
        words = piece.strip(" .,;").split()
        found = regex.compile(r"\s+".join(map(regex.escape, words)), regex.I).search(expectation, position)
        if not words or not found or _inside_a_word(expectation, found.start()):
            return None
        # What the model skipped goes with the piece that follows: "and", or a "not" that it lost.
        skipped = _WORD.search(expectation, position, found.start())
        starts.append(skipped.start() if skipped else found.start())
        position = found.end()
    left_over = [cut for cut in sentence_cuts(expectation) if cut >= position]
    return _usable(expectation, [*starts[1:], *left_over])


def requirements_of(expectation: str, cuts: Cuts) -> list[str]:
    pieces = (expectation[start:end] for start, end in pairwise([0, *cuts, len(expectation)]))
    return [_LEADING_MARKER.sub("", piece).strip().rstrip(",") or piece for piece in pieces]


def _inside_a_word(text: str, offset: int) -> bool:
    return offset > 0 and bool(regex.fullmatch(r"[\p{Lu}\p{Ll}\d]{2}", text[offset - 1 : offset + 1]))


def _usable(expectation: str, candidates: Sequence[int]) -> Cuts:
    """Drops cuts that would leave a piece without words, or part a list from the line that introduces it."""
    cuts: list[int] = []
    for cut in sorted(set(candidates)):
        line_start = expectation.rfind("\n", 0, cut) + 1
        if _LEADING_MARKER.fullmatch(expectation[line_start:cut]):
            cut = line_start
        before = _LEADING_MARKER.sub("", expectation[cuts[-1] if cuts else 0 : cut])
        if _WORD.search(before) and _WORD.search(expectation, cut) and not _introduces(before, expectation[cut:]):
            cuts.append(cut)
    every = -(-(len(cuts) + 1) // MOST_REQUIREMENTS)
    return cuts[every - 1 :: every]


def _introduces(before: str, after: str) -> bool:
    """A list stays with its heading: "Must not mention:" turns the meaning of every item under it."""
    if before.rstrip().endswith((":", "：")):
        return True
    return bool(regex.search(r"[:：][ \t\r]*\n", before) and _LEADING_MARKER.match(after))
