"""What the judge is shown of a case."""

from dataclasses import dataclass
from typing import Any

from greenroom_common.api.results import Turn
from greenroom_common.messages.documents import Performance, Script

_CUT_SHORT = (
    "A fault of the test's customer ended this chat early. Whatever the agent had no occasion to do is not_assessable."
)


@dataclass(frozen=True, slots=True)
class Evidence:
    shown: dict[str, Any]
    agent_words: str
    """Where a quotation must be found."""
    whole_chat: bool = False


def evidence_of(script: Script, performance: Performance) -> Evidence:
    if script.persona is None:
        reply = performance.turns[-1]
        return Evidence({"conversation": script.conversation, "answer": reply.text, **_doings(reply)}, reply.text)
    shown = {
        "customer": script.persona.customer,
        "goal": script.persona.goal,
        "chat": [{turn.role: turn.text, **_doings(turn)} for turn in performance.turns],
        **({"note": _CUT_SHORT} if performance.ending == "customer_silent" else {}),
    }
    words = "\n".join(turn.text for turn in performance.turns if turn.role == "agent")
    return Evidence(shown, words, whole_chat=True)


def _doings(turn: Turn) -> dict[str, Any]:
    doings = {
        "tool_calls": [{"tool": use.name, "arguments": use.arguments, "result": use.result} for use in turn.tools],
        "displayed": turn.displayed,
        "contact_details": turn.contact_details,
    }
    return {name: value for name, value in doings.items() if value}
