"""Real conversations, and making tests from them."""

from datetime import UTC, datetime
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from greenroom_common.api.base import ChosenId, Label, Shape, invalid
from greenroom_common.api.tests import MESSAGE_CHARACTERS, Conversation, Expectation, Message, Speaker, Tags, Thumb

MOST_CONVERSATION_MESSAGES = 1000
# Four bytes each, and the rest, still fit one Kafka record of the default size.
CONVERSATION_CHARACTERS = 200_000
MOST_IN_A_BATCH = 2000
NO_PARENT = ""

Channel = Literal["website", "internal", "phone"]


def _in_utc(time: datetime) -> datetime:
    if not 1970 <= time.year < 3000:
        raise invalid("Must be a time from 1970 on")
    return time.replace(tzinfo=UTC) if time.tzinfo is None else time.astimezone(UTC)


class Attachment(Shape):
    """Only the fact that there was one is kept."""

    name: Label = "attachment"
    type: Label | None = None


class ConversationMessage(Shape):
    id: ChosenId | None = None
    """Unset, its place in the list, from 0."""
    parent: ChosenId | Literal[""] | None = None
    """The message that it follows. Unset, the one before it; empty, none."""
    role: Speaker
    text: Annotated[str, Field(max_length=MESSAGE_CHARACTERS)] = ""
    thumb: Thumb | None = None
    attachments: Annotated[list[Attachment], Field(max_length=20)] = []


class RealConversation(Shape):
    """A tree of messages: an edited question or a regenerated answer starts a branch."""

    id: ChosenId
    channel: Channel = "website"
    time: Annotated[datetime, AfterValidator(_in_utc)] | None = None
    """When it took place; UTC unless it says otherwise. Unset, when it first arrived."""
    messages: Annotated[list[ConversationMessage], Field(min_length=1, max_length=MOST_CONVERSATION_MESSAGES)]

    @model_validator(mode="after")
    def _is_a_tree(self) -> Self:
        if sum(len(message.text) for message in self.messages) > CONVERSATION_CHARACTERS:
            raise invalid(f"Must have at most {CONVERSATION_CHARACTERS:,} characters in all", "messages")
        earlier: set[str | None] = {NO_PARENT, None}
        for index, (message_id, message) in enumerate(zip(self.message_ids, self.messages, strict=True)):
            if message.parent not in earlier:
                raise invalid("Must be the id of an earlier message", "messages", index, "parent")
            if message_id in earlier:
                raise invalid(f"Two messages have the id {message_id!r}", "messages", index, "id")
            earlier.add(message_id)
        return self

    @property
    def message_ids(self) -> list[str]:
        return [message.id or str(index) for index, message in enumerate(self.messages)]


class ConversationBatch(Shape):
    conversations: Annotated[list[RealConversation], Field(min_length=1, max_length=MOST_IN_A_BATCH)]


class Received(Shape):
    conversations: int


class ConversationSummary(Shape):
    id: str
    channel: Channel
    time: datetime
    opening: str
    """The start of the customer's first message."""
    thumbs_up: int
    thumbs_down: int
    test_count: int = 0


class StoredConversation(ConversationSummary):
    messages: list[ConversationMessage]
    """Each with its `id` and `parent`."""
    tests: dict[str, str]
    """From the id of each answer that has been saved to the id of its test."""


class AnswerPlace(Shape):
    """An agent's answer in a conversation, or in a playground chat, where `message_id` is the turn's place from 0."""

    conversation_id: ChosenId | None = None
    chat_id: ChosenId | None = None
    message_id: ChosenId

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if (self.conversation_id is None) == (self.chat_id is None):
            raise invalid("Give either `conversation_id` or `chat_id`", "conversation_id")
        return self


class AnswerDraft(Shape):
    """What saving an answer as a test would start from. Nothing has been saved."""

    conversation: list[Message]
    """The branch that led to the answer. With a `refusal`, a text-only version of it."""
    refusal: str | None
    """Why the branch cannot be saved as it is."""
    original_answer: str
    thumb: Thumb | None
    test_id: str | None
    """Set if the answer has been saved already."""
    expectation: str = ""
    """A model's draft. Empty if drafting failed."""


class AnswerToSave(AnswerPlace):
    expectation: Expectation
    tags: Tags = []
    conversation: Conversation | None = None
    """Unset, the branch that led to the answer."""


class SuggestionRequest(Shape):
    want: Literal["expectation", "tags"]
    conversation: Conversation
    expectation: Expectation | None = None
    """Helps with tags."""


class Suggestion(Shape):
    """A model's draft, for a person to look at. Nothing has been saved."""

    expectation: str = ""
    tags: list[str] = []
