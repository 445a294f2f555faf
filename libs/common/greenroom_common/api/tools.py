from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, JsonValue, model_validator

from greenroom_common.api.addresses import Headers, Url
from greenroom_common.api.base import FreeForm, FreeFormObject, Label, Shape, invalid, require_distinct, up_to

Platform = Literal["website", "internal"]
ToolKind = Literal[
    "knowledge", "procedures", "web_search", "api", "mcp", "handoff", "booking", "order", "form", "client", "code",
    "schedule",
]  # fmt: skip
ToolMode = Literal["off", "simulated", "live"]
Treatment = Literal["off", "live", "simulated", "submitted", "shown", "skipped", "unavailable"]
Method = Annotated[
    Literal["GET", "POST", "PUT", "PATCH", "DELETE"],
    BeforeValidator(lambda method: method.upper() if isinstance(method, str) else method),
]

ToolName = Annotated[str, Field(pattern=r"^[A-Za-z_][A-Za-z0-9_-]{0,49}$")]
ToolReference = Label
"""A tool's name, or `connection.tool` for one tool of an MCP connection."""
Description = Annotated[str, Field(max_length=4000)]

BUILT_IN_KINDS: tuple[ToolKind, ...] = ("knowledge", "procedures")
ACTION_KINDS = {"api", "mcp", "handoff", "booking", "order"}


class FormField(Shape):
    name: Label
    required: bool = True

    @model_validator(mode="before")
    @classmethod
    def _from_a_name(cls, given: Any) -> Any:
        return {"name": given} if isinstance(given, str) else given


class RemoteTool(Shape):
    name: Label
    description: Description = ""
    parameters: FreeFormObject | None = None


class Tool(Shape):
    name: ToolName
    kind: ToolKind
    description: Description = ""
    parameters: FreeFormObject | None = None
    """A JSON Schema of the arguments."""
    platforms: Annotated[list[Platform], Field(min_length=1, max_length=2)] = ["website", "internal"]
    url: Url | None = None
    """A `{placeholder}` is filled from the arguments. The rest are the query of a GET or DELETE, or else the body."""
    method: Method = "POST"
    headers: Headers = {}
    """`${NAME}` stands for the organisation's secret of that name and this URL's origin."""
    timeout_seconds: Annotated[float, Field(gt=0, le=300)] = 30
    personal_login: bool = False
    """It acts as a signed-in person, which a run never does."""
    fields: Annotated[list[FormField], Field(max_length=50)] = []
    """Of a `form`."""
    tools: Annotated[list[RemoteTool], Field(max_length=100)] = []
    """Of an `mcp` connection. Unless they are given here, the server is asked for them."""

    @model_validator(mode="after")
    def _fits_its_kind(self) -> Self:
        if self.kind in {"api", "mcp"} and self.url is None:
            raise invalid(f"Required for a tool of kind {self.kind}", "url")
        if self.kind == "form" and not self.fields:
            raise invalid("Required for a form", "fields")
        belongs = {"url": self.kind in ACTION_KINDS, "headers": bool(self.url)}
        for field, fits in {**belongs, "fields": self.kind == "form", "tools": self.kind == "mcp"}.items():
            if getattr(self, field) and not fits:
                raise invalid(f"This {self.kind} tool has no use for it", field)
        if self.parameters and self.parameters.get("type", "object") != "object":
            raise invalid("Must be the schema of an object", "parameters", "type")
        require_distinct([field.name for field in self.fields], "fields")
        return self


class Mock(Shape):
    """What a simulated tool returns. Of those that match a call, the one that names most arguments is used."""

    tool: ToolReference
    arguments: FreeFormObject = {}
    result: FreeForm = None
    error: Annotated[str, up_to(4000)] | None = None

    @model_validator(mode="after")
    def _result_or_error(self) -> Self:
        if (self.result is None) == (self.error is None):
            raise invalid("Give either `result` or `error`", "result")
        return self


class ToolCheck(Shape):
    """A requirement that code decides: about one `tool`, or about the `order` of several."""

    tool: ToolReference | None = None
    called: bool = True
    arguments: FreeFormObject = {}
    """The call has at least these."""
    order: Annotated[list[ToolReference], Field(max_length=20)] = []
    """These are called in this order; other calls may come between."""

    @model_validator(mode="after")
    def _one_kind_of_check(self) -> Self:
        if (self.tool is None) == (not self.order):
            raise invalid("Give either `tool` or `order`", "tool")
        if self.order and (len(self.order) < 2 or self.arguments or not self.called):
            raise invalid("An order names two tools or more, and takes no `called` or `arguments`", "order")
        return self

    @property
    def tools(self) -> list[str]:
        return [self.tool] if self.tool else self.order


class ToolUse(Shape):
    name: str
    arguments: dict[str, JsonValue]
    treatment: Treatment
    result: str
    """What the agent was told."""
    failed: bool = False
    repeated: bool = False
    """The agent asked for a live call again, and was given the first result."""

    @property
    def refused(self) -> bool:
        """The call reached no tool and no stand-in: its name or its arguments were wrong."""
        return self.failed and self.treatment in {"off", "unavailable", "skipped"}


class Display(Shape):
    """Something that the customer sees under a reply."""

    kind: Literal["form", "handoff"]
    title: str
    fields: list[str] = []


class ToolOption(Shape):
    name: str
    kind: ToolKind
    description: str
    modes: list[ToolMode]
    """What a run may choose for replay tests."""
    default: Treatment
    in_simulations: Treatment
    real_actions: bool
    """When live, it can take real actions."""
    unavailable: str | None
    """Why it cannot be used."""
