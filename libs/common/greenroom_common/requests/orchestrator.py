from datetime import datetime
from typing import ClassVar

from greenroom_common.api.base import Shape
from greenroom_common.api.comparisons import Comparison, Flip, TestSummary
from greenroom_common.api.events import RunEvent
from greenroom_common.api.organisations import Organisation
from greenroom_common.api.outcomes import Outcome
from greenroom_common.api.paging import Page, Paging
from greenroom_common.api.results import Purpose, Result
from greenroom_common.api.runs import Run, StopMode, WantedBaseline
from greenroom_common.api.tests import LatestResult
from greenroom_common.messages.inputs import FrozenInputs
from greenroom_common.requests.base import Request


class OrchestratorRequest[Reply](Request[Reply]):
    service: ClassVar[str] = "orchestrator"


class RunRequest[Reply](OrchestratorRequest[Reply]):
    run_id: str


class FindRepeatedStart(RunRequest[Run | None]):
    """The run that an earlier request with the same idempotency key started, if there was one."""

    request_digest: str


class StartRun(RunRequest[Run]):
    organisation: Organisation
    request_digest: str
    inputs: FrozenInputs
    label: str | None = None
    judge_model: str | None
    customer_model: str | None = None
    baseline: WantedBaseline | None = None
    expires_at: datetime | None = None
    """Set for a preview, which is a hidden run that expires."""


class RejudgeRun(RunRequest[Run]):
    organisation: Organisation
    source_id: str
    judge_model: str


class ListTestSummaries(RunRequest[Page[TestSummary]]):
    paging: Paging


class ListFlips(RunRequest[list[Flip]]):
    pass


class CompareRuns(RunRequest[Comparison]):
    baseline: str | None
    only_moved: bool = False


class AwaitPreview(RunRequest[Result | None]):
    """Waits a while for the result. None means: ask again."""


class StopRun(RunRequest[Run]):
    mode: StopMode


class GetRun(RunRequest[Run]):
    pass


class ListRuns(OrchestratorRequest[Page[Run]]):
    agent_id: str
    paging: Paging
    label: str | None = None
    labelled: bool = False


class ListResults(RunRequest[Page[Result]]):
    paging: Paging
    outcome: Outcome | None = None
    test_id: str | None = None
    purpose: Purpose = "run"


class GetResult(RunRequest[Result]):
    case: int


class AwaitEvents(RunRequest[list[RunEvent]]):
    """Waits a while for events with a higher sequence."""

    after: int


class TestStamp(Shape):
    version: int
    created_at: datetime


class GetLatestResults(OrchestratorRequest[dict[str, LatestResult]]):
    agent_id: str
    tests: dict[str, TestStamp]
