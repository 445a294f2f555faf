from datetime import datetime
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from greenroom_common.api.base import NOT_BLANK, ChosenId, Shape, Tag, invalid, up_to
from greenroom_common.api.outcomes import Outcome, Reason

MOST_MESSAGES = 100
MESSAGE_CHARACTERS = 20_000
EXPECTATION_CHARACTERS = 8_000
MOST_TAGS = 20

TestKind = Literal["replay"]
Speaker = Literal["customer", "agent"]


class Message(Shape):
    role: Speaker
    text: Annotated[str, up_to(MESSAGE_CHARACTERS), NOT_BLANK]


def _framed_by_the_customer(messages: list[Message]) -> list[Message]:
    for place, message in (("first", messages[0]), ("last", messages[-1])):
        if message.role != "customer":
            raise invalid(f"The {place} message must be the customer's")
    return messages


def _without_repeats(tags: list[str]) -> list[str]:
    return list(dict.fromkeys(tags))


Conversation = Annotated[
    list[Message], Field(min_length=1, max_length=MOST_MESSAGES), AfterValidator(_framed_by_the_customer)
]
Expectation = Annotated[str, up_to(EXPECTATION_CHARACTERS), NOT_BLANK]
Tags = Annotated[list[Tag], Field(max_length=MOST_TAGS), AfterValidator(_without_repeats)]


class ReplayTest(Shape):
    """A saved conversation. The agent answers its last message, and only that answer is graded."""

    id: ChosenId | None = None
    """Optional. An id of your own keeps a test's history when its text changes."""
    kind: Literal["replay"] = "replay"
    conversation: Conversation
    expectation: Expectation
    tags: Tags = []

    @property
    def texts(self) -> list[str]:
        return [*(message.text for message in self.conversation), self.expectation]


TestDefinition = ReplayTest


class LatestResult(Shape):
    run_id: str
    case: int
    outcome: Outcome
    reason: Reason | None
    finished_at: datetime
    modified: bool
    """The test has changed since this result."""


class SavedTest(Shape):
    id: str
    version: int
    definition: TestDefinition
    created_at: datetime
    updated_at: datetime
    latest_result: LatestResult | None = None
