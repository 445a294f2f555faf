from typing import ClassVar

from greenroom_common.api.erasure import TracedForecast, TracedResults
from greenroom_common.messages.erasures import Target
from greenroom_common.requests.base import Request


class Erase(Request[None]):
    """Returns once the service has removed what it holds of the target."""

    target: Target


class EraseInCatalog(Erase):
    service: ClassVar[str] = "catalog"


class EraseInOrchestrator(Erase):
    service: ClassVar[str] = "orchestrator"


class EraseInExecutor(Erase):
    service: ClassVar[str] = "executor"


class EraseInJudge(Erase):
    service: ClassVar[str] = "judge"


class EraseInForecaster(Erase):
    service: ClassVar[str] = "forecaster"


class TraceTests(Request[list[str]]):
    service: ClassVar[str] = "catalog"
    agent_id: str
    conversation_id: str


class TraceResults(Request[list[TracedResults]]):
    service: ClassVar[str] = "orchestrator"
    agent_id: str
    conversation_id: str


class TraceForecasts(Request[list[TracedForecast]]):
    service: ClassVar[str] = "forecaster"
    agent_id: str
    conversation_id: str
