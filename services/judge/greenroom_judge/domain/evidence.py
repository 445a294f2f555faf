"""What the judge is shown of a case."""

from dataclasses import dataclass
from typing import Any

from greenroom_common.messages.documents import Performance, Script


@dataclass(frozen=True, slots=True)
class Evidence:
    shown: dict[str, Any]
    agent_words: str
    """Where a quotation must be found."""


def evidence_of(script: Script, performance: Performance) -> Evidence:
    answer = performance.turns[-1].text
    return Evidence({"conversation": script.conversation, "answer": answer}, answer)
