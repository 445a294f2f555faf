"""The Python client for Greenroom's API. Its names load on first use, so that reading a file needs no HTTP library."""

lazy from greenroom.client import Greenroom
lazy from greenroom_common.api.access import NewKey, NewMember
lazy from greenroom_common.api.agents import Agent, AgentConfig, Deployment, KnowledgeDocument, Procedure
lazy from greenroom_common.api.budgets import Allowances
lazy from greenroom_common.api.chats import Chat, ChatMessage
lazy from greenroom_common.api.comparisons import Comparison
lazy from greenroom_common.api.conversations import AnswerPlace, AnswerToSave, RealConversation, SuggestionRequest
lazy from greenroom_common.api.endpoints import Endpoint
lazy from greenroom_common.api.erasure import ConversationTraces, TracedForecast, TracedResults
lazy from greenroom_common.api.events import CaseFinishedEvent, RunEvent, RunFinishedEvent, RunStartedEvent
lazy from greenroom_common.api.forecasts import Draft, DraftToSave, Forecast
lazy from greenroom_common.api.organisations import NewOrganisation, OrganisationLimits, OrganisationSettings
lazy from greenroom_common.api.problems import (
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
lazy from greenroom_common.api.results import Result
lazy from greenroom_common.api.runs import NewPreview, NewRun, RequestedSettings, Run
lazy from greenroom_common.api.tests import Message, ReplayTest, SavedTest, SimulationTest
lazy from greenroom_common.api.tools import Mock, Tool, ToolCheck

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
