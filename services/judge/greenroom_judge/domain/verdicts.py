"""Asking for verdicts, and reading them. Whatever is not exactly one verdict for each requirement is unreadable."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, get_args

from pydantic_core import from_json, to_json

from greenroom_common.api.outcomes import Verdict
from greenroom_common.api.results import JudgedRequirement
from greenroom_common.messages.documents import Judgement
from greenroom_common.models.calls import Completion, ModelCall, ReplySchema
from greenroom_common.models.reasoning import without_reasoning_ends
from greenroom_common.models.structured import TEXT, RepeatedKey, briefing, json_objects, object_of, storable
from greenroom_common.prompts import prompt
from greenroom_judge.domain.evidence import Evidence
from greenroom_judge.domain.limits import is_about_length

EXPLANATION_CHARACTERS = 1000
VERDICTS: tuple[Verdict, ...] = get_args(Verdict)

_INSTRUCTIONS = prompt(__package__, "verdict.md")
_CHAT_INSTRUCTIONS = f"{_INSTRUCTIONS}\n\n{prompt(__package__, 'simulation.md')}"
# Worked examples show the reply's form to a model whose server takes no schema.
# Their order matters to a small model: with a `not_met` near the end, it fails most good answers.
_EXAMPLES = [
    {"role": role, "content": to_json(example[part]).decode()}
    for example in from_json(prompt(__package__, "verdict_examples.json"))
    for role, part in (("user", "given"), ("assistant", "reply"))
]
# The verdict comes first: after a quotation and a sentence of its own, a small model follows those and not the answer.
_ENTRY = object_of({"verdict": {"type": "string", "enum": VERDICTS}, "quote": TEXT, "explanation": TEXT})
_KEY = re.compile(r"r\d+")
_WRITTEN_KEY = re.compile(r'"(?:r\d++|verdict)"\s*+:', re.IGNORECASE)
_ESCAPE = re.compile(r"\\++(?:u([0-9a-fA-F]{4})|[nrt])?")
_SPACE = re.compile(r"\s+")
_SPACE_OR_CHARACTER = re.compile(r"\s+|\S")
_NOT_A_LETTER = re.compile(r"[\W_]+")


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
    lengths = evidence.lengths() if any(map(is_about_length, requirements)) else {}
    # What is judged comes last, after the requirements that it is read against.
    context = {name: value for name, value in evidence.shown.items() if name in {"conversation", "customer", "goal"}}
    system, case = briefing(instructions, {**context, "requirements": keyed, **lengths, **evidence.shown})
    return ModelCall(
        model,
        [system, *_EXAMPLES, {**case, "content": without_reasoning_ends(case["content"])}],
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
    # Such as a second opinion that is broken off or nested.
    if sheets and len(_WRITTEN_KEY.findall(reply.text)) != sum(map(_keys_read, sheets)):
        raise Unreadable("it held stray or broken verdicts")
    shown = _letters(evidence.all_text())
    # A quotation that the judge did not escape can close its entry and open one of the agent's choosing. The closed
    # entry then has the agent's explanation, like an echo. So an echo never counts, and never hides an objection.
    own = [sheet for sheet in sheets if not any(_is_echo(entry, shown) for entry in sheet.values())]
    if not own:
        raise Unreadable("it only repeated verdicts that it was shown" if sheets else "it held no verdicts")
    readings = [_read_sheet(sheet, requirements, evidence.agent_words) for sheet in own]
    hidden = any(_objects(sheet) for sheet in sheets if sheet not in own) and not _objects(own[-1])
    if hidden or len({tuple(each.verdict for each in reading) for reading in readings}) > 1:
        raise Unreadable("it held conflicting verdicts")
    overall = own[-1].get("overall") if evidence.whole_chat else None
    explanation = storable(overall.strip()[:EXPLANATION_CHARACTERS]) if isinstance(overall, str) else None
    return Judgement(requirements=readings[-1], explanation=explanation)


def find_quote(quote: str, agent_words: str) -> str | None:
    """The agent's own words for a quotation, allowing for letter case, spacing and enclosing marks."""
    if quote.strip() and quote in agent_words:
        return quote.strip()
    wanted = _folded(quote.strip(" \n\"'„“”«»….")).strip()
    if not wanted or (start := _folded(agent_words).find(wanted)) < 0:
        return None
    offsets = [each.start() for each in _SPACE_OR_CHARACTER.finditer(agent_words)]
    return agent_words[offsets[start] : offsets[start + len(wanted) - 1] + 1]


def _folded(text: str) -> str:
    """One character for each letter and each run of spaces. İ alone would grow when put in lower case."""
    return _SPACE.sub(" ", text).replace("İ", "i").lower().replace("ς", "σ")


def _keys_read(sheet: Mapping[str, Any]) -> int:
    entries = [entry for key, entry in sheet.items() if _KEY.fullmatch(key)]
    return len(entries) + sum(isinstance(entry, dict) and "verdict" in entry for entry in entries)


def _read_sheet(sheet: Mapping[str, Any], requirements: Sequence[str], agent_words: str) -> list[JudgedRequirement]:
    keys = _keys(len(requirements))
    if set(filter(_KEY.fullmatch, sheet)) != set(keys):
        raise Unreadable(f"it did not give one verdict for each of the {len(keys)} requirements")
    return [_read_entry(sheet[key], text, agent_words) for key, text in zip(keys, requirements, strict=True)]


def _read_entry(entry: Any, requirement: str, agent_words: str) -> JudgedRequirement:
    fields = entry if isinstance(entry, dict) else {}
    verdict, explanation, quote = _verdict_in(entry), fields.get("explanation"), fields.get("quote")
    if verdict not in VERDICTS or not isinstance(explanation, str):
        raise Unreadable("a verdict or its explanation was missing or unknown")
    return JudgedRequirement(
        text=requirement,
        verdict=verdict,
        explanation=storable(explanation.strip()[:EXPLANATION_CHARACTERS]),
        quote=find_quote(quote[:EXPLANATION_CHARACTERS], agent_words) if isinstance(quote, str) else None,
    )


def _verdict_in(entry: Any) -> str | None:
    verdict = entry.get("verdict") if isinstance(entry, dict) else None
    return verdict.strip().lower().replace(" ", "_") if isinstance(verdict, str) else None


def _objects(sheet: Mapping[str, Any]) -> bool:
    return any(_verdict_in(entry) != "met" for key, entry in sheet.items() if _KEY.fullmatch(key))


def _is_echo(entry: Any, shown: str) -> bool:
    """Whether this explanation was in what the judge was shown, under that name, in whatever spacing or escaping."""
    return (
        isinstance(entry, dict) and "explanation" in entry and _letters(f"explanation {entry['explanation']}") in shown
    )


def _letters(text: str) -> str:
    unescaped = _ESCAPE.sub(lambda escape: chr(int(escape[1], 16)) if escape[1] else "", text)
    # Accents go first: normalising a long run of them is quadratic.
    return unicodedata.normalize("NFKC", _NOT_A_LETTER.sub("", unescaped)).casefold()
