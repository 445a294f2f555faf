"""The functions that a model is offered for each tool."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from pydantic import JsonValue
from pydantic_core import from_json

from greenroom_common.api.agents import AgentConfig
from greenroom_common.api.base import FREE_FORM_DEPTH, depth_of
from greenroom_common.api.tools import RemoteTool, Tool, Treatment

type Arguments = dict[str, JsonValue]

NAME_CHARACTERS = 64
URL_PLACEHOLDER = re.compile(r"\{(\w+)\}")
_TEXT, _NUMBER = {"type": "string"}, {"type": "integer"}


class ToolFailed(Exception):
    """The message goes to the agent as the tool's result."""


@dataclass(frozen=True, slots=True)
class Function:
    tool: Tool
    treatment: Treatment
    operation: str | None
    wire_name: str
    description: str
    parameters: Mapping[str, Any]

    @property
    def name(self) -> str:
        """As results, mocks and checks spell it."""
        return f"{self.tool.name}.{self.operation}" if self.operation else self.tool.name

    @property
    def definition(self) -> dict[str, Any]:
        return {"name": self.wire_name, "description": self.description, "parameters": self.parameters}


def functions_of(agent: AgentConfig, tool: Tool, treatment: Treatment, remote: Sequence[RemoteTool]) -> list[Function]:
    def function(operation: str | None, name: str, description: str, schema: Mapping[str, Any] | None) -> Function:
        return Function(tool, treatment, operation, name, description, _taking() | dict(schema or {}))

    match tool.kind:
        case "knowledge":
            browse = {"properties": {"document": _NUMBER, "page": _NUMBER}}
            return [
                function("search", "search_knowledge", "Search the company's documents.", _taking(query=_TEXT)),
                function("browse", "browse_knowledge", "Read a document by its number, or list them all.", browse),
            ]
        case "procedures":
            names = {**_TEXT, "enum": [procedure.name for procedure in agent.procedures]}
            return [
                function("start", "start_procedure", "Start a procedure and get its first step.", _taking(name=names)),
                function("finish_step", "finish_step", "Say that the current step is done, and get the next.", None),
            ]
        case "web_search":
            return [
                function("search", tool.name, tool.description or "Search the web.", _taking(query=_TEXT)),
                function("read_page", f"{tool.name}_read_page", "Read a page that was found.", _taking(url=_TEXT)),
            ]
        case "mcp":
            return [
                function(each.name, f"{tool.name}__{each.name}", each.description, each.parameters) for each in remote
            ]
        case "form" if treatment == "shown":
            return [function(None, tool.name, f"Show this form under your reply. {tool.description}".strip(), None)]
        case "form":
            properties = {field.name: _TEXT for field in tool.fields}
            schema = {"properties": properties, "required": [field.name for field in tool.fields if field.required]}
            return [function(None, tool.name, f"Fill in and submit this form. {tool.description}".strip(), schema)]
        case _:
            return [function(None, tool.name, tool.description, tool.parameters or _from_the_url(tool))]


def undeclared(name: str) -> Function:
    """An external agent may call a tool that its configuration does not list. That can only be simulated."""
    return Function(Tool.model_construct(name=name, kind="api"), "simulated", None, name, "", {})


def by_wire_name(functions: Iterable[Function]) -> dict[str, Function]:
    """Providers take few characters in a name, so two tools can come to share one."""
    named: dict[str, Function] = {}
    for function in functions:
        name = stem = re.sub(r"[^A-Za-z0-9_-]", "_", function.wire_name)[:NAME_CHARACTERS]
        for number in range(2, len(named) + 2):
            if name not in named:
                break
            name = f"{stem[: NAME_CHARACTERS - 5]}_{number}"
        named[name] = replace(function, wire_name=name)
    return named


def read_arguments(written: str) -> Arguments:
    try:
        arguments = from_json(written.strip() or "{}", allow_inf_nan=False)
    except ValueError:
        arguments = None
    if not isinstance(arguments, dict) or depth_of(arguments) > FREE_FORM_DEPTH:
        raise ToolFailed("The arguments are not a JSON object. Nothing was called.")
    return arguments


def require_arguments(function: Function, arguments: Arguments) -> None:
    required = function.parameters.get("required")
    if isinstance(required, list) and (missing := [str(name) for name in required if str(name) not in arguments]):
        raise ToolFailed(f"Missing arguments: {', '.join(missing)}. Nothing was called.")


def _taking(**required: Mapping[str, Any]) -> dict[str, Any]:
    return {"type": "object", "properties": required, **({"required": list(required)} if required else {})}


def _from_the_url(tool: Tool) -> dict[str, Any]:
    return _taking(**dict.fromkeys(URL_PLACEHOLDER.findall(tool.url or ""), _TEXT))
