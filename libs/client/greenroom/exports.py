"""What `from greenroom import ...` offers."""

from greenroom.client import Greenroom
from greenroom_common.api.access import NewKey, NewMember
from greenroom_common.api.agents import Agent, AgentConfig, Deployment, KnowledgeDocument, Procedure
from greenroom_common.api.budgets import Allowances
from greenroom_common.api.chats import Chat, ChatMessage
from greenroom_common.api.comparisons import Comparison
from greenroom_common.api.conversations import AnswerPlace, AnswerToSave, RealConversation, SuggestionRequest
from greenroom_common.api.endpoints import Endpoint
from greenroom_common.api.erasure import ConversationTraces, TracedForecast, TracedResults
from greenroom_common.api.events import CaseFinishedEvent, RunEvent, RunFinishedEvent, RunStartedEvent
from greenroom_common.api.forecasts import Draft, DraftToSave, Forecast
from greenroom_common.api.organisations import NewOrganisation, OrganisationLimits, OrganisationSettings
from greenroom_common.api.problems import (
    Conflict,
    EditedMeanwhile,
    Exhausted,
    Forbidden,
    Invalid,
    ModelOrAgentFailed,
    NotFound,
    Problem,
    RunActive,
    TooLarge,
    TooManyRequests,
    Unauthenticated,
    Unavailable,
)
from greenroom_common.api.results import Result
from greenroom_common.api.runs import NewPreview, NewRun, RequestedSettings, Run
from greenroom_common.api.tests import Message, ReplayTest, SavedTest, SimulationTest
from greenroom_common.api.tools import Mock, Tool, ToolCheck

__all__ = [
    "Agent",
    "AgentConfig",
    "Allowances",
    "AnswerPlace",
    "AnswerToSave",
    "CaseFinishedEvent",
    "Chat",
    "ChatMessage",
    "Comparison",
    "Conflict",
    "ConversationTraces",
    "Deployment",
    "Draft",
    "DraftToSave",
    "EditedMeanwhile",
    "Endpoint",
    "Exhausted",
    "Forbidden",
    "Forecast",
    "Greenroom",
    "Invalid",
    "KnowledgeDocument",
    "Message",
    "Mock",
    "ModelOrAgentFailed",
    "NewKey",
    "NewMember",
    "NewOrganisation",
    "NewPreview",
    "NewRun",
    "NotFound",
    "OrganisationLimits",
    "OrganisationSettings",
    "Problem",
    "Procedure",
    "RealConversation",
    "ReplayTest",
    "RequestedSettings",
    "Result",
    "Run",
    "RunActive",
    "RunEvent",
    "RunFinishedEvent",
    "RunStartedEvent",
    "SavedTest",
    "SimulationTest",
    "SuggestionRequest",
    "TooLarge",
    "TooManyRequests",
    "Tool",
    "ToolCheck",
    "TracedForecast",
    "TracedResults",
    "Unauthenticated",
    "Unavailable",
]
