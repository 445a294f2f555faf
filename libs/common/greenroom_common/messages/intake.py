from typing import Literal

from greenroom_common.api.base import Shape
from greenroom_common.api.conversations import RealConversation


class ConversationReceived(Shape):
    """Written by the product that hosts the agent. The one message that carries text."""

    type: Literal["conversation.received.v1"] = "conversation.received.v1"
    organisation_id: str
    agent_id: str
    conversation: RealConversation
