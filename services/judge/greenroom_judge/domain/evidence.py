"""What the judge is shown of a case."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from pydantic_core import to_jsonable_python

from greenroom_common.api.results import Turn
from greenroom_common.messages.documents import Performance, Script
from greenroom_judge.domain.limits import characters

_CUT_SHORT = (
    "A fault of the test's customer ended this chat early. Whatever the agent had no occasion to do is not_assessable."
)


@dataclass(frozen=True, slots=True)
class Evidence:
    shown: dict[str, Any]
    agent_words: str
    """Where a quotation must be found."""
    whole_chat: bool = False

    def lengths(self) -> dict[str, Any]:
        """Exact counts, for the limits that are left to the model."""
        if not self.whole_chat:
            return {"exact_length_of_answer": _length(self.agent_words)}
        replies = [turn["agent"] for turn in self.shown["chat"] if "agent" in turn]
        return {"exact_length_of_each_agent_reply": [_length(reply) for reply in replies]}

    def all_text(self) -> str:
        """Everything shown, tool arguments and results included. Any of it may imitate a verdict."""
        return " ".join(_texts(to_jsonable_python(self.shown)))


def evidence_of(script: Script, performance: Performance) -> Evidence:
    if script.persona is None:
        reply = performance.turns[-1]
        return Evidence({"conversation": script.conversation, "answer": reply.text, **_beside(reply)}, reply.text)
    shown = {
        "customer": script.persona.customer,
        "goal": script.persona.goal,
        "chat": [{turn.role: turn.text, **_doings(turn)} for turn in performance.turns],
        **({"note": _CUT_SHORT} if performance.ending == "customer_silent" else {}),
    }
    words = "\n".join(turn.text for turn in performance.turns if turn.role == "agent")
    return Evidence(shown, words, whole_chat=True)


def _length(text: str) -> dict[str, int]:
    return {"characters": characters(text), "words": len(text.split())}


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, Mapping):
        for name, inner in value.items():
            yield name
            yield from _texts(inner)
    elif isinstance(value, list):
        for inner in value:
            yield from _texts(inner)
    else:
        yield str(value)


def _beside(answer: Turn) -> dict[str, Any]:
    """What belongs to a replay's answer. A tool's result does not: the judge would check facts against it."""
    forms = [{"form": use.name, "fields": use.arguments} for use in answer.tools if use.treatment == "submitted"]
    return _present(submitted_forms=forms, displayed=answer.displayed)


def _doings(turn: Turn) -> dict[str, Any]:
    calls = [{"tool": use.name, "arguments": use.arguments, "result": use.result} for use in turn.tools]
    return _present(tool_calls=calls, displayed=turn.displayed, contact_details=turn.contact_details)


def _present(**parts: object) -> dict[str, Any]:
    return {name: part for name, part in parts.items() if part}
