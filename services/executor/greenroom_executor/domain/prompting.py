from collections.abc import Sequence

from greenroom_common.api.agents import AgentConfig
from greenroom_common.api.tests import Message
from greenroom_common.models.calls import ChatMessage

_CHAT_ROLES = {"customer": "user", "agent": "assistant"}


def agent_messages(agent: AgentConfig, conversation: Sequence[Message]) -> list[ChatMessage]:
    system = [{"role": "system", "content": agent.instructions}] if agent.instructions else []
    return [*system, *({"role": _CHAT_ROLES[each.role], "content": each.text} for each in conversation)]
