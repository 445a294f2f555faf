from typing import ClassVar

from greenroom_common.api.chats import Chat, ChatMessage
from greenroom_common.api.organisations import OrganisationSettings
from greenroom_common.messages.inputs import CurrentAgent
from greenroom_common.requests.base import Request


class ChatRequest[Reply](Request[Reply]):
    service: ClassVar[str] = "executor"
    agent_id: str
    chat_id: str


class GetChat(ChatRequest[Chat]):
    pass


class DeleteChat(ChatRequest[None]):
    pass


class SendChatMessage(ChatRequest[Chat]):
    agent: CurrentAgent
    message: ChatMessage
    message_id: str
    """Follows from the caller's idempotency key."""
    opens: bool
    settings: OrganisationSettings
