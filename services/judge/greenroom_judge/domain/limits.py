"""Plain limits on the whole answer's characters, which code counts because models cannot.

A wrongly counted limit is worse than one left to the model, so whatever is in doubt is not a plain limit.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

import regex

from greenroom_common.api.results import JudgedRequirement
from greenroom_judge.domain import limit_words as words
from greenroom_judge.domain.limit_scope import Surroundings, is_qualified, stands_alone
from greenroom_judge.domain.limit_words import LANGUAGES, Language

LONGEST_LIMIT = 200
RELATIONS = {"under": "<", "at_most": "≤", "exactly": "=", "at_least": "≥", "more_than": ">", "between": "["}

_FLAG = regex.compile(r"[\U0001f1e6-\U0001f1ff]{2}")
_GRAPHEME = regex.compile(r"\X")
_LONGEST_PHRASE = 4
_REMEMBERED_WORDS = 4096


@dataclass(frozen=True, slots=True)
class Limit:
    least: int
    most: int | None
    """Both ends are included."""
    language: str | None = None
    """None for a limit that a model recognised."""

    def decide(self, requirement: str, count: int) -> JudgedRequirement:
        met = self.least <= count and (self.most is None or count <= self.most)
        if self.language:
            explanation = LANGUAGES[self.language].explanation.format(count=count, limit=self)
        else:
            unit = words.OTHER_UNIT.search(requirement)
            explanation = f"{count} {unit[0] if unit else ''} ({self})"
        return JudgedRequirement(
            text=requirement, verdict="met" if met else "not_met", explanation=explanation, decided_by="code"
        )

    def __str__(self) -> str:
        if self.most is None:
            return f"≥ {self.least}"
        if self.least == self.most:
            return str(self.most)
        return f"{self.least}–{self.most}" if self.least else f"≤ {self.most}"


def characters(text: str) -> int:
    """As a reader sees them: a letter with its accents, a flag or a joined emoji is one."""
    text = text.strip()
    if text.isascii():
        return len(text) - text.count("\r\n")
    # \X looks back over a whole run of flags at each of them, which is quadratic.
    return len(_GRAPHEME.findall(_FLAG.sub("x", text)))


def is_about_length(text: str) -> bool:
    # Every case asks this. Searching is slow and words recur, and no unit in ASCII is more than one word.
    return any(map(_word_names_a_unit, text.split())) if text.isascii() else _names_a_unit(text)


def may_hold_another_languages_limit(text: str) -> bool:
    return is_about_length(text) and bool(words.NUMBER.search(text) and words.OTHER_UNIT.search(text))


def plain_limit(clause: str, around: Surroundings) -> Limit | None:
    """The limit that is all this clause says."""
    if max(map(len, (clause, around.before, around.after))) > LONGEST_LIMIT or not (numbers := _numbers(clause)):
        return None
    for code, language in LANGUAGES.items():
        roles = "".join(_roles(clause, language))
        ends = _ends(roles, numbers) if "U" in roles else None
        if ends and stands_alone(clause, roles, max(numbers), language, around):
            # "Never ramble and answer in over 300 characters" may well forbid what it seems to ask for.
            return None if ends[0] and "!" in _roles(around.before, language) else Limit(*ends, code)
    return None


def recognised_limit(piece: str, relation: str, numbers: Sequence[object], sentence: str) -> Limit | None:
    """A limit that a model saw in a piece. It holds only if the piece has the unit, and those numbers and no others."""
    written = _numbers(piece)
    if len(piece) > LONGEST_LIMIT or relation not in RELATIONS or list(numbers) != written:
        return None
    if not words.OTHER_UNIT.search(piece) or is_qualified(sentence):
        return None
    ends = _ends("[N&N" if relation == "between" else f"{RELATIONS[relation]}N", written)
    return Limit(*ends) if ends else None


def _names_a_unit(text: str) -> bool:
    return any(unit.search(text) for unit in (words.UNIT, words.OTHER_UNIT, words.WORDS_UNIT))


_word_names_a_unit = lru_cache(_REMEMBERED_WORDS)(_names_a_unit)


def _numbers(text: str) -> list[int]:
    return [int("".join(filter(str.isdecimal, number[0]))) for number in words.NUMBER.finditer(text)]


def _roles(text: str, language: Language) -> Iterator[str]:
    """What each phrase does, with `N` for a number and `?` for an unknown word."""
    tokens, position = words.tokens(text.lstrip().rstrip(" \t\r\n,;!-–—")), 0
    while position < len(tokens):
        ahead = (tuple(tokens[position : position + size]) for size in range(_LONGEST_PHRASE, 0, -1))
        phrase = next((each for each in ahead if each in language.phrases), None)
        yield language.phrases[phrase] if phrase else "N" if tokens[position] == "0" else "?"
        position += len(phrase) if phrase else 1


def _ends(roles: str, numbers: Sequence[int]) -> tuple[int, int | None] | None:
    negated = "!" in roles
    # "Over 300 characters is long" is an opinion, and "does not have to be under 300" is no demand.
    if roles.count("N") != len(numbers) or regex.search("N.*c", roles) or ("m" if negated else "n") in roles:
        return None
    shape = regex.sub(r"(?<=N)-U-?|[.AKUcmnp]", "", roles).removeprefix("&")
    shape = regex.sub(r"(?<=[<≤>≥])-", "", shape)
    shape = regex.sub(r"^(!?)N(!?[<>]|[≤=≥])$", r"\1\2N", shape) if negated or shape[-1] in "≤=≥" else shape
    shape = shape.replace("!>", "≤").replace("!<", "≥")
    # The word "limit" adds nothing to "within a limit of 300 characters", or to "under the 300-character limit".
    shape = regex.sub(r"^([<≤])(?:≤N|N≤)$", r"\1N", shape.replace("≤≤", "≤"))
    # "May be over 300 characters" allows, and asks for nothing.
    if "p" in roles and not negated and shape != "≤N":
        return None
    if shape in {"[N&N", "[N-N", "N-N"}:
        shape = "≥N&≤N"
    # In "not over 100 and under 300", the negation may reach either bound or both.
    if not regex.fullmatch(r"[<≤=≥>]N|[≥>]N&[<≤]N", shape) or (len(numbers) > 1 and regex.match("[^N]*!", roles)):
        return None
    bounds = dict(zip(shape[::3], numbers, strict=True))
    least = bounds[">"] + 1 if ">" in bounds else bounds.get("≥", bounds.get("=", 0))
    most = bounds["<"] - 1 if "<" in bounds else bounds.get("≤", bounds.get("="))
    return (least, most) if most is None or least <= most else None
