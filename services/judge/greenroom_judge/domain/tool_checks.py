"""Tool checks are requirements that code decides."""

from collections.abc import Sequence

from pydantic_core import to_json

from greenroom_common.api.outcomes import Verdict
from greenroom_common.api.results import JudgedRequirement
from greenroom_common.api.tools import ToolCheck, ToolUse
from greenroom_common.arguments import includes
from greenroom_common.messages.documents import Performance
from greenroom_common.sandbox import names_tool

SHOWN_CHARACTERS = 600


def decide_check(check: ToolCheck, performance: Performance) -> JudgedRequirement:
    verdict, explanation = _decide(check, performance)
    return JudgedRequirement(text=_in_words(check), verdict=verdict, explanation=explanation, decided_by="code")


def _decide(check: ToolCheck, performance: Performance) -> tuple[Verdict, str]:
    for tool in check.tools:
        if not any(names_tool(tool, name) for name in performance.observable):
            return "not_assessable", _why_unseen(tool, performance)
    uses = [use for turn in performance.turns for use in turn.tools]
    relevant = [use for use in uses if any(names_tool(tool, use.name) for tool in check.tools)]
    # A call that was refused did nothing that a check asks for, but it was an attempt at what one forbids.
    counted = [use for use in relevant if not (check.called and use.refused)]
    if check.order:
        remaining = iter(counted)
        happened = all(any(names_tool(tool, use.name) for use in remaining) for tool in check.order)
    else:
        happened = any(includes(use.arguments, check.arguments) for use in counted)
    if happened == check.called:
        return "met", _calls(relevant)
    if check.called and performance.ending == "customer_silent":
        return "not_assessable", "A fault of the simulated customer ended the chat early."
    return "not_met", _calls(relevant)


def _why_unseen(tool: str, performance: Performance) -> str:
    treatment = performance.tools.get(tool.partition(".")[0])
    if treatment in {"off", "unavailable"}:
        return f"The tool {tool} was {treatment} in this run."
    if treatment and not performance.observable:
        return "The agent's endpoint does not report its tool calls."
    return f"The agent had no tool {tool} that Greenroom can see."


def _calls(uses: Sequence[ToolUse]) -> str:
    listed = ", ".join(
        f"{use.name} {to_json(use.arguments).decode()}{' (refused)' if use.refused else ''}" for use in uses
    )
    return f"Called: {listed[:SHOWN_CHARACTERS]}" if uses else "There was no such call."


def _in_words(check: ToolCheck) -> str:
    if check.order:
        return f"Calls {', then '.join(check.order)}."
    arguments = f" with {to_json(check.arguments).decode()}" if check.arguments else ""
    return f"{'Calls' if check.called else 'Does not call'} {check.tool}{arguments}."
