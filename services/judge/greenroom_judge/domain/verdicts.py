"""Asking for verdicts, and reading them. Whatever is not exactly one verdict for each requirement is unreadable."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, get_args

import regex

from greenroom_common.api.outcomes import Verdict
from greenroom_common.api.results import JudgedRequirement
from greenroom_common.messages.documents import Judgement
from greenroom_common.models.calls import Completion, ModelCall, ReplySchema
from greenroom_common.models.structured import (
    TEXT,
    RepeatedKey,
    briefing,
    json_objects,
    object_of,
    storable,
)
from greenroom_common.prompts import prompt
from greenroom_judge.domain.evidence import Evidence

EXPLANATION_CHARACTERS = 1000
VERDICTS: tuple[Verdict, ...] = get_args(Verdict)

_INSTRUCTIONS = prompt(__package__, "verdict.md")
_CHAT_INSTRUCTIONS = f"{_INSTRUCTIONS}\n\n{prompt(__package__, 'simulation.md')}"
_ENTRY = object_of({"explanation": TEXT, "quote": TEXT, "verdict": {"type": "string", "enum": VERDICTS}})
_KEY = regex.compile(r"r\d+")


class Unreadable(Exception):
    """Says what was wrong with the judge's reply."""


def _keys(count: int) -> list[str]:
    return [f"r{number}" for number in range(1, count + 1)]


@cache
def _schema(count: int, whole_chat: bool) -> ReplySchema:
    entries = {key: {"$ref": "#/$defs/entry"} for key in _keys(count)} | ({"overall": TEXT} if whole_chat else {})
    return ReplySchema("verdicts", {**object_of(entries), "$defs": {"entry": _ENTRY}})


def verdict_call(
    evidence: Evidence, requirements: Sequence[str], model: str, seconds: float, *, roomy: bool
) -> ModelCall:
    keyed = dict(zip(_keys(len(requirements)), requirements, strict=True))
    instructions = _CHAT_INSTRUCTIONS if evidence.whole_chat else _INSTRUCTIONS
    return ModelCall(
        model,
        briefing(instructions, {**evidence.shown, "requirements": keyed}),
        seconds,
        reply_schema=_schema(len(requirements), evidence.whole_chat),
        max_tokens=(400 + 200 * len(requirements)) * (4 if roomy else 1),
        temperature=0,
    )


def read_verdicts(reply: Completion, requirements: Sequence[str], evidence: Evidence) -> Judgement:
    if reply.cut:
        raise Unreadable("it was cut off at the token limit")
    try:
        sheets = [sheet for sheet in json_objects(reply.text) if any(map(_KEY.fullmatch, sheet))]
    except RepeatedKey:
        raise Unreadable("it gave one verdict twice") from None
    own = [sheet for sheet in sheets if not _is_echo(sheet, evidence.agent_words)]
    if not own:
        raise Unreadable("it only repeated verdicts that the agent wrote" if sheets else "it held no verdicts")
    readings = [_read_sheet(sheet, requirements, evidence.agent_words) for sheet in own]
    if len({tuple(each.verdict for each in reading) for reading in readings}) > 1:
        raise Unreadable("it held conflicting verdicts")
    overall = own[-1].get("overall") if evidence.whole_chat else None
    explanation = storable(overall.strip()[:EXPLANATION_CHARACTERS]) if isinstance(overall, str) else None
    return Judgement(requirements=readings[-1], explanation=explanation)


def find_quote(quote: str, agent_words: str) -> str | None:
    """The agent's own words for a quotation, allowing for letter case, spacing and enclosing marks."""
    if quote.strip() and quote in agent_words:
        return quote.strip()
    words = quote.strip(" \n\"'„“”«»….").split()
    found = words and regex.search(r"\s+".join(map(regex.escape, words)), agent_words, regex.IGNORECASE)
    return found[0] if found else None


def _read_sheet(sheet: Mapping[str, Any], requirements: Sequence[str], agent_words: str) -> list[JudgedRequirement]:
    keys = _keys(len(requirements))
    if set(filter(_KEY.fullmatch, sheet)) != set(keys):
        raise Unreadable(f"it did not give one verdict for each of the {len(keys)} requirements")
    return [_read_entry(sheet[key], text, agent_words) for key, text in zip(keys, requirements, strict=True)]


def _read_entry(entry: Any, requirement: str, agent_words: str) -> JudgedRequirement:
    fields = entry if isinstance(entry, dict) else {}
    verdict, explanation, quote = (fields.get(name) for name in ("verdict", "explanation", "quote"))
    verdict = verdict.strip().lower().replace(" ", "_") if isinstance(verdict, str) else None
    if verdict not in VERDICTS or not isinstance(explanation, str):
        raise Unreadable("a verdict or its explanation was missing or unknown")
    return JudgedRequirement(
        text=requirement,
        verdict=verdict,
        explanation=storable(explanation.strip()[:EXPLANATION_CHARACTERS]),
        quote=find_quote(quote[:EXPLANATION_CHARACTERS], agent_words) if isinstance(quote, str) else None,
    )


def _is_echo(sheet: Mapping[str, Any], agent_words: str) -> bool:
    """Whether the agent wrote these verdicts itself, in whatever order, spacing or escaping."""
    if "verdict" not in agent_words.casefold() and "\\u" not in agent_words:
        return False
    written = _letters(agent_words)
    return all(
        _letters(f"{name}{value}") in written
        for entry in sheet.values()
        if isinstance(entry, dict)
        for name, value in entry.items()
        if name in {"verdict", "explanation"}
    )


def _letters(text: str) -> str:
    unescaped = regex.sub(r"\\+u([0-9a-fA-F]{4})", lambda escape: chr(int(escape[1], 16)), text)
    return regex.sub(r"\\+[nrt]|[\W_]", "", unescaped).casefold()
