"""The one table that decides what a tool does in a test. Pure."""

from collections.abc import Iterable
from dataclasses import dataclass

from greenroom_common.api.agents import AgentConfig
from greenroom_common.api.runs import RunSettings
from greenroom_common.api.tests import TestDefinition, TestKind
from greenroom_common.api.tools import ACTION_KINDS, BUILT_IN_KINDS, Platform, Tool, ToolMode, ToolOption, Treatment
from greenroom_common.messages.inputs import ActingKind

_READS_ONLY = {"knowledge", "procedures", "web_search"}
_NEVER = {
    "code": "It runs code, which a test never does.",
    "schedule": "It would act later, after the test has ended.",
}


@dataclass(frozen=True, slots=True)
class Circumstances:
    """All that bears on one tool in one case."""

    kind: TestKind
    can_search: bool
    mode: ToolMode | None = None
    mocked: bool = False
    checked: bool = False
    allow_read_only: bool = False


def treatment(tool: Tool, case: Circumstances) -> Treatment:
    simulation = case.kind == "simulation"
    mode = None if simulation else case.mode
    if tool.personal_login or tool.kind in _NEVER:
        return "unavailable"
    if mode == "off":
        return "off"
    if tool.kind == "client":
        return "skipped"
    if tool.kind in _READS_ONLY:
        # A check alone leaves these live: it asks whether the agent looked, and the answer needs what it found.
        if tool.kind != "procedures" and (mode == "simulated" or (mode is None and case.mocked)):
            return "simulated"
        return "unavailable" if tool.kind == "web_search" and not case.can_search else "live"
    if not simulation and mode is None and not (case.mocked or case.checked):
        return "off"
    if tool.kind == "form":
        return "shown" if simulation else "submitted"
    if simulation:
        read_only = tool.kind == "api" and tool.method == "GET"
        return "live" if read_only and case.allow_read_only and not case.mocked else "simulated"
    return "live" if mode == "live" else "simulated"


def takes_real_actions(tool: Tool) -> bool:
    """A GET counts too: only its owner knows whether it changes anything."""
    return tool.kind in ACTION_KINDS and tool.url is not None and not tool.personal_login


def read_only_actions(agent: AgentConfig, platform: Platform) -> list[str]:
    """The actions that a simulation with `allow_read_only` takes for real."""
    case = Circumstances("simulation", can_search=False, allow_read_only=True)
    actions = filter(takes_real_actions, tools_of(agent, platform))
    return [tool.name for tool in actions if treatment(tool, case) == "live"]


def acting_kinds(agent: AgentConfig, settings: RunSettings) -> list[ActingKind]:
    if agent.acts_for_real:
        return ["replay", "simulation"]
    kinds: list[ActingKind] = []
    if any(takes_real_actions(tool) and settings.tools.get(tool.name) == "live" for tool in agent.tools):
        kinds.append("replay")
    if read_only_actions(agent, settings.simulation_platform):
        kinds.append("read_only")
    return kinds


def tools_of(agent: AgentConfig, platform: Platform) -> list[Tool]:
    built_in = [Tool(name=kind, kind=kind) for kind in BUILT_IN_KINDS if getattr(agent, kind)]
    return [*built_in, *(tool for tool in agent.tools if platform in tool.platforms)]


def names_tool(reference: str, name: str) -> bool:
    """`shop` stands for `shop` itself, and for `shop.refund`."""
    return name == reference or name.startswith(f"{reference}.")


def unknown_tools(agent: AgentConfig, tests: Iterable[TestDefinition]) -> list[str]:
    """Those that a mock or a check names, and the agent lacks. An external agent need not declare its own."""
    known = {*BUILT_IN_KINDS, *(tool.name for tool in agent.tools)}
    named = {mock.tool for test in tests for mock in test.mocks}
    named |= {name for test in tests for check in test.tool_checks for name in check.tools}
    return [] if agent.endpoint else sorted(name for name in named if name.partition(".")[0] not in known)


def option(tool: Tool, *, can_search: bool) -> ToolOption:
    """A row of a run's settings."""
    default = treatment(tool, Circumstances("replay", can_search))
    modes: list[ToolMode] = ["off"]
    if treatment(tool, Circumstances("replay", can_search, "simulated")) != "unavailable":
        modes += [] if tool.kind == "procedures" else ["simulated"]
        modes += [] if default == "unavailable" or (tool.kind in ACTION_KINDS and not tool.url) else ["live"]
    return ToolOption(
        name=tool.name,
        kind=tool.kind,
        description=tool.description,
        modes=modes,
        default=default,
        in_simulations=treatment(tool, Circumstances("simulation", can_search)),
        real_actions=takes_real_actions(tool),
        unavailable=_why_unavailable(tool) if default == "unavailable" else None,
    )


def _why_unavailable(tool: Tool) -> str:
    if tool.personal_login:
        return "It needs a person's own login, and a run never uses anyone's identity."
    return _NEVER.get(tool.kind, "No search provider is set. The operator sets one with GREENROOM_SEARCH_URL.")
