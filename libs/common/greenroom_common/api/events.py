"""Run events as CloudEvents 1.0. They hold no conversation text."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import Field

from greenroom_common.api.base import Shape
from greenroom_common.api.outcomes import OutcomeCounts, Usage
from greenroom_common.api.results import CaseFacts
from greenroom_common.api.runs import RunSettings, StopCause

EventType = Literal["greenroom.run.started.v1", "greenroom.case.finished.v1", "greenroom.run.finished.v1"]


class RunContext(Shape):
    organisation_id: str
    agent_id: str
    revision: int | None
    """Null when the run brought its own agent configuration."""
    run_id: str
    label: str | None
    sequence: int
    """Counts a run's events from 1, without gaps. Drop one that you have seen."""


class RunStartedData(RunContext):
    settings: RunSettings
    judge_model: str
    cases: int


class CaseFinishedData(RunContext, CaseFacts):
    pass


class RunFinishedData(RunContext):
    counts: OutcomeCounts
    """Without the cases that confirmed flips, which the usage includes."""
    pass_rate: float | None
    """passed / (passed + failed). Null when nothing was graded."""
    stop_cause: StopCause | None
    started_at: datetime
    finished_at: datetime
    agent_usage: Usage
    customer_usage: Usage
    judge_usage: Usage


class CloudEvent(Shape):
    specversion: Literal["1.0"] = "1.0"
    id: str
    """The same in every repeat and replay of the event."""
    source: str
    subject: str
    """The run's id."""
    time: datetime
    datacontenttype: Literal["application/json"] = "application/json"


class RunStartedEvent(CloudEvent):
    type: Literal["greenroom.run.started.v1"] = "greenroom.run.started.v1"
    data: RunStartedData


class CaseFinishedEvent(CloudEvent):
    type: Literal["greenroom.case.finished.v1"] = "greenroom.case.finished.v1"
    data: CaseFinishedData


class RunFinishedEvent(CloudEvent):
    type: Literal["greenroom.run.finished.v1"] = "greenroom.run.finished.v1"
    data: RunFinishedData


RunEvent = Annotated[RunStartedEvent | CaseFinishedEvent | RunFinishedEvent, Field(discriminator="type")]
