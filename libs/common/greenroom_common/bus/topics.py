from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property
from typing import Annotated, Any, Literal

from pydantic import Field, TypeAdapter

from greenroom_common.api.events import RunEvent
from greenroom_common.bus.port import Record
from greenroom_common.messages.cases import (
    CaseMessage,
    CaseReply,
    ExecuteCase,
    JudgeCase,
    RunMessage,
    StopCases,
)
from greenroom_common.messages.erasures import Erasure
from greenroom_common.messages.forecasts import ForecastEnded, MakeForecast
from greenroom_common.messages.intake import ConversationReceived

CASE_HEADER = "greenroom-case"
RETENTION = timedelta(days=7)


@dataclass(frozen=True)
class Topic[Carried]:
    name: str
    description: str
    schema: Any
    key: Callable[[Carried], str]
    content_type: str = "application/json"
    retention: timedelta = RETENTION
    holds_text: bool = False
    outsiders: Literal["read", "write"] | None = None
    """What other systems may do with it. Such a topic is a public contract."""

    @cached_property
    def codec(self) -> TypeAdapter[Carried]:
        return TypeAdapter(self.schema)

    def record(self, message: Carried) -> Record:
        headers = {"content-type": self.content_type}
        if isinstance(message, CaseMessage):
            # Outside the body, so that a case can still be ended when its message is unreadable.
            headers[CASE_HEADER] = message.case_id
        if isinstance(message, RunMessage) and message.trace:
            headers["traceparent"] = message.trace
        return Record(self.name, self.key(message), self.codec.dump_json(message), headers)

    def read(self, record: Record) -> Carried:
        # During a rolling upgrade a newer sender may add fields.
        return self.codec.validate_json(record.value, extra="ignore")


def _by_case(message: RunMessage) -> str:
    return message.case_id if isinstance(message, CaseMessage) else message.run_id


_TYPED = Field(discriminator="type")

EXECUTOR_COMMANDS: Topic[ExecuteCase | StopCases] = Topic(
    "executor-commands", "Cases for the executor.", Annotated[ExecuteCase | StopCases, _TYPED], _by_case
)
JUDGE_COMMANDS: Topic[JudgeCase | StopCases] = Topic(
    "judge-commands", "Answers for the judge.", Annotated[JudgeCase | StopCases, _TYPED], _by_case
)
CASE_REPLIES: Topic[CaseReply] = Topic(
    "case-replies",
    "What the workers report to the orchestrator.",
    Annotated[CaseReply, _TYPED],
    lambda reply: reply.run_id,
)
RUN_EVENTS: Topic[RunEvent] = Topic(
    "run-events",
    "Run started, case finished and run finished, for analytics.",
    RunEvent,
    lambda event: event.data.run_id,
    content_type="application/cloudevents+json",
    retention=timedelta(days=30),
    outsiders="read",
)
CONVERSATION_INTAKE: Topic[ConversationReceived] = Topic(
    "conversation-intake",
    "Real conversations, from the product that hosts the agent.",
    ConversationReceived,
    lambda received: received.conversation.id,
    retention=timedelta(hours=24),
    holds_text=True,
    outsiders="write",
)
FORECAST_COMMANDS: Topic[MakeForecast] = Topic(
    "forecast-commands", "Forecasts for the forecaster to make.", MakeForecast, lambda command: command.forecast_id
)
FORECAST_REPLIES: Topic[ForecastEnded] = Topic(
    "forecast-replies", "Forecasts whose work has ended.", ForecastEnded, lambda reply: reply.forecast_id
)
ERASURES: Topic[Erasure] = Topic(
    "erasures", "What every service is to remove its own part of.", Erasure, lambda erasure: erasure.organisation_id
)
DEAD_LETTERS: Topic[bytes] = Topic(
    "dead-letters", "Records that could not be read or handled, unchanged.", bytes, lambda _: ""
)

TOPICS: tuple[Topic[Any], ...] = (
    EXECUTOR_COMMANDS,
    JUDGE_COMMANDS,
    CASE_REPLIES,
    RUN_EVENTS,
    CONVERSATION_INTAKE,
    FORECAST_COMMANDS,
    FORECAST_REPLIES,
    ERASURES,
    DEAD_LETTERS,
)
