"""What a hosted agent is told. With nothing but instructions, it is told exactly those."""

from collections.abc import Collection, Sequence

from greenroom_common.api.agents import AgentConfig
from greenroom_common.api.tests import Message
from greenroom_common.api.tools import Platform
from greenroom_common.models.calls import ChatMessage
from greenroom_common.prompts import prompt

_CHAT_ROLES = {"customer": "user", "agent": "assistant"}
_GUARDRAILS, _PROCEDURES = (prompt(__package__, name) for name in ("guardrails.md", "procedures.md"))


def system_messages(agent: AgentConfig, platform: Platform, tools_on: Collection[str]) -> list[ChatMessage]:
    parts = [agent.instructions, agent.platform_instructions.get(platform, "")]
    if "procedures" in tools_on:
        parts.append(_listed(_PROCEDURES, [f"{each.name}: {each.when}" for each in agent.procedures]))
    if agent.guardrails:
        parts.append(_listed(_GUARDRAILS, agent.guardrails))
    text = "\n\n".join(filter(None, parts))
    return [{"role": "system", "content": text}] if text else []


def chat_messages(conversation: Sequence[Message]) -> list[ChatMessage]:
    return [{"role": _CHAT_ROLES[message.role], "content": message.text} for message in conversation]


def _listed(heading: str, items: Sequence[str]) -> str:
    return "\n- ".join([heading, *items])
