from datetime import datetime
from typing import Annotated

from pydantic import Field

from greenroom_common.api.base import ModelName, Name, Shape


class AgentConfig(Shape):
    name: Name
    """Unique in the organisation."""
    model: ModelName
    instructions: Annotated[str, Field(max_length=200_000)] = ""


class AgentSummary(Shape):
    id: str
    name: str
    revision: int
    test_count: int
    created_at: datetime
    updated_at: datetime


class Agent(AgentSummary):
    config: AgentConfig


class RevisionSummary(Shape):
    revision: int
    created_at: datetime


class Revision(RevisionSummary):
    config: AgentConfig
