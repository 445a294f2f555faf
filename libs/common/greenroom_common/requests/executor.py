from typing import ClassVar

from greenroom_common.api.chats import Chat, ChatMessage
from greenroom_common.api.organisations import OrganisationSettings
from greenroom_common.messages.inputs import CurrentAgent
from greenroom_common.requests.base import Request


class ChatRequest(Request[Chat]):
    service: ClassVar[str] = "executor"
    agent_id: str
    chat_id: str


class GetChat(ChatRequest):
    pass


class SendChatMessage(ChatRequest):
    agent: CurrentAgent
    message: ChatMessage
    message_id: str
    """Follows from the caller's idempotency key."""
    opens: bool
    settings: OrganisationSettings
