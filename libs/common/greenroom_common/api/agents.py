from datetime import datetime
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from greenroom_common.api.addresses import origin_of, secret_names
from greenroom_common.api.base import NOT_BLANK, Label, ModelName, Name, Shape, invalid, require_distinct, up_to
from greenroom_common.api.endpoints import Endpoint
from greenroom_common.api.tools import BUILT_IN_KINDS, Platform, Tool, ToolName

Instructions = Annotated[str, Field(max_length=200_000)]
Rule = Annotated[str, up_to(4000), NOT_BLANK]

_HOSTED_ONLY = (
    "model", "instructions", "platform_instructions", "guardrails", "knowledge", "procedures", "deployments"
)  # fmt: skip


class KnowledgeDocument(Shape):
    title: Label
    text: Annotated[str, up_to(1_000_000), NOT_BLANK]


class Step(Shape):
    instruction: Rule
    tool: ToolName | None = None
    """The tool that this step uses."""

    @model_validator(mode="before")
    @classmethod
    def _from_an_instruction(cls, given: Any) -> Any:
        return {"instruction": given} if isinstance(given, str) else given


class Procedure(Shape):
    name: Name
    when: Rule
    """When the agent should start it."""
    steps: Annotated[list[Step], Field(min_length=1, max_length=50)]


class Deployment(Shape):
    platform: Platform
    model: ModelName


class AgentConfig(Shape):
    """A hosted agent, which Greenroom plays on a `model`, or an external one at an `endpoint`."""

    name: Name
    """Unique in the organisation."""
    model: ModelName | None = None
    temperature: Annotated[float, Field(ge=0, le=2)] | None = None
    instructions: Instructions = ""
    platform_instructions: dict[Platform, Instructions] = {}
    """Added on that platform only."""
    guardrails: Annotated[list[Rule], Field(max_length=100)] = []
    knowledge: Annotated[list[KnowledgeDocument], Field(max_length=50_000)] = []
    procedures: Annotated[list[Procedure], Field(max_length=50)] = []
    tools: Annotated[list[Tool], Field(max_length=100)] = []
    deployments: Annotated[list[Deployment], Field(max_length=20)] = []
    """The first gives a run its default platform and model."""
    endpoint: Endpoint | None = None

    @model_validator(mode="after")
    def _hosted_or_external(self) -> Self:
        if self.endpoint is None and self.model is None:
            raise invalid("Give a `model`, or an `endpoint` for an agent of your own", "model")
        for field in _HOSTED_ONLY if self.endpoint else ():
            if getattr(self, field):
                raise invalid("An agent with an `endpoint` has its own; leave this out", field)
        return self

    @model_validator(mode="after")
    def _names_are_clear(self) -> Self:
        names = [tool.name for tool in self.tools]
        require_distinct(names, "tools")
        require_distinct([procedure.name for procedure in self.procedures], "procedures")
        for index, tool in enumerate(self.tools):
            if tool.kind in BUILT_IN_KINDS or tool.name in BUILT_IN_KINDS:
                raise invalid("The agent's `knowledge` and `procedures` become tools by themselves", "tools", index)
        for index, procedure in enumerate(self.procedures):
            for number, step in enumerate(procedure.steps):
                if step.tool not in {None, "knowledge", *names}:
                    raise invalid("The agent has no such tool", "procedures", index, "steps", number, "tool")
        return self

    @property
    def default_platform(self) -> Platform:
        return self.deployments[0].platform if self.deployments else "website"

    def model_on(self, platform: Platform) -> str | None:
        deployed = (deployment.model for deployment in self.deployments if deployment.platform == platform)
        return next(deployed, self.endpoint.model if self.endpoint else self.model)

    @property
    def secrets(self) -> list[tuple[str, str]]:
        """The name and origin of each secret that it refers to."""
        users = [(each.url, each.headers) for each in (*self.tools, self.endpoint) if each and each.url]
        return sorted({(name, origin_of(url)) for url, headers in users for name in secret_names(headers)})

    @property
    def acts_for_real(self) -> bool:
        return self.endpoint is not None and self.endpoint.acts == "for_real"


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
