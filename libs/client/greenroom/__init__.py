"""The Python client for Greenroom's API."""

from greenroom.client import Greenroom
from greenroom_common.api.agents import Agent, AgentConfig
from greenroom_common.api.events import CaseFinishedEvent, RunEvent, RunFinishedEvent, RunStartedEvent
from greenroom_common.api.organisations import NewOrganisation, OrganisationSettings
from greenroom_common.api.problems import (
    Conflict,
    EditedMeanwhile,
    Forbidden,
    Invalid,
    NotFound,
    Problem,
    RunActive,
    TooLarge,
    Unauthenticated,
    Unavailable,
)
from greenroom_common.api.results import Result
from greenroom_common.api.runs import NewPreview, NewRun, RequestedSettings, Run
from greenroom_common.api.tests import Message, ReplayTest, SavedTest

__all__ = [
    "Agent",
    "AgentConfig",
    "CaseFinishedEvent",
    "Conflict",
    "EditedMeanwhile",
    "Forbidden",
    "Greenroom",
    "Invalid",
    "Message",
    "NewOrganisation",
    "NewPreview",
    "NewRun",
    "NotFound",
    "OrganisationSettings",
    "Problem",
    "ReplayTest",
    "RequestedSettings",
    "Result",
    "Run",
    "RunActive",
    "RunEvent",
    "RunFinishedEvent",
    "RunStartedEvent",
    "SavedTest",
    "TooLarge",
    "Unauthenticated",
    "Unavailable",
]
