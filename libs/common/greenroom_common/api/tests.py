from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Discriminator, Field
from pydantic import Tag as UnionTag

from greenroom_common.api.base import NOT_BLANK, ChosenId, Name, Shape, Tag, invalid, up_to
from greenroom_common.api.outcomes import Outcome, Reason
from greenroom_common.api.tools import Mock, ToolCheck

MOST_MESSAGES = 100
MESSAGE_CHARACTERS = 20_000
EXPECTATION_CHARACTERS = 8_000
BRIEF_CHARACTERS = 1_000
MOST_TAGS = 20

TestKind = Literal["replay", "simulation"]
Thumb = Literal["up", "down"]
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


Brief = Annotated[str, up_to(BRIEF_CHARACTERS), NOT_BLANK]


class _Test(Shape):
    id: ChosenId | None = None
    """Optional. An id of your own keeps a test's history when its text changes."""
    tags: Tags = []
    mocks: Annotated[list[Mock], Field(max_length=50)] = []
    tool_checks: Annotated[list[ToolCheck], Field(max_length=20)] = []


class ReplayTest(_Test):
    """A saved conversation. The agent answers its last message, and only that answer is graded."""

    kind: Literal["replay"] = "replay"
    conversation: Conversation
    expectation: Expectation

    @property
    def texts(self) -> list[str]:
        return [*(message.text for message in self.conversation), self.expectation]


class Persona(Shape):
    """All that the simulated customer is given."""

    customer: Brief
    """Who they are and how they behave."""
    goal: Brief
    first_message: Annotated[str, up_to(500), NOT_BLANK] | None = None
    max_turns: Annotated[int, Field(ge=1, le=8)] = 6
    """Replies of the agent."""


class SimulationTest(_Test, Persona):
    """A model plays a customer, and the whole chat is graded."""

    kind: Literal["simulation"] = "simulation"
    name: Name
    criteria: Brief
    allow_read_only: bool = False
    """Lets HTTP actions with the method GET run live."""

    @property
    def texts(self) -> list[str]:
        return [self.name, self.customer, self.goal, self.criteria, self.first_message or ""]


def _kind_of(test: Any) -> str:
    if not isinstance(test, dict):
        return f"<{getattr(test, 'kind', 'replay')}>"
    implied = "simulation" if test.keys() & {"customer", "goal", "criteria"} else "replay"
    return f"<{test.get('kind', implied)}>"


TestDefinition = Annotated[
    Annotated[ReplayTest, UnionTag("<replay>")] | Annotated[SimulationTest, UnionTag("<simulation>")],
    Discriminator(_kind_of, custom_error_type="kind", custom_error_message="`kind` is replay or simulation"),
]


class LatestResult(Shape):
    run_id: str
    case: int
    outcome: Outcome
    reason: Reason | None
    finished_at: datetime
    modified: bool
    """The test has changed since this result."""


class Origin(Shape):
    """The answer that a test was saved from. It is kept for display, and reaches neither agent nor judge."""

    conversation_id: str | None
    chat_id: str | None
    message_id: str
    answer: str
    thumb: Thumb | None

    @property
    def source(self) -> str:
        return f"chat/{self.chat_id}" if self.chat_id else f"conversation/{self.conversation_id}"


class SavedTest(Shape):
    id: str
    version: int
    definition: TestDefinition
    created_at: datetime
    updated_at: datetime
    origin: Origin | None = None
    latest_result: LatestResult | None = None
