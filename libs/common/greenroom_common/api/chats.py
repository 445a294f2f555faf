from datetime import datetime
from typing import Annotated

from greenroom_common.api.base import NOT_BLANK, Shape, up_to
from greenroom_common.api.conversations import CONVERSATION_CHARACTERS, ConversationMessage, RealConversation
from greenroom_common.api.problems import Invalid
from greenroom_common.api.results import Turn
from greenroom_common.api.tests import MESSAGE_CHARACTERS
from greenroom_common.api.tools import Platform


class ChatMessage(Shape):
    text: Annotated[str, up_to(MESSAGE_CHARACTERS), NOT_BLANK]
    platform: Platform = "website"
    allow_real_actions: bool = False
    """Needed for an external agent that acts for real."""


class Chat(Shape):
    """A chat in the playground. Tools behave as in a simulation."""

    id: str
    agent_id: str
    turns: list[Turn]
    updated_at: datetime
    tests: dict[str, str] = {}
    """From the place of each answer that has been saved, counted from 0, to the id of its test."""

    def as_conversation(self) -> RealConversation:
        messages = [ConversationMessage(role=turn.role, text=turn.text[:MESSAGE_CHARACTERS]) for turn in self.turns]
        if not messages or sum(len(message.text) for message in messages) > CONVERSATION_CHARACTERS:
            raise Invalid.field("chat_id", "This chat is empty, or too long to save from", CONVERSATION_CHARACTERS)
        return RealConversation(id=self.id, channel="internal", messages=messages)
