"""From what a run asks for to what it uses. Nothing here alters the agent."""

from collections.abc import Collection

from greenroom_common import sandbox
from greenroom_common.api.agents import AgentConfig
from greenroom_common.api.problems import Invalid
from greenroom_common.api.runs import RequestedSettings, RunOptions, RunSettings
from greenroom_common.api.tests import TestKind
from greenroom_common.api.tools import Platform

HOSTED_CONCURRENCY = 64
EXTERNAL_CONCURRENCY = 8


def run_options(agent: AgentConfig, platform: Platform | None, *, can_search: bool) -> RunOptions:
    platform = platform or agent.default_platform
    return RunOptions(
        platform=platform,
        model=agent.model_on(platform),
        concurrency=EXTERNAL_CONCURRENCY if agent.endpoint else HOSTED_CONCURRENCY,
        external=agent.endpoint is not None,
        acts_for_real=agent.acts_for_real,
        tools=[sandbox.option(tool, can_search=can_search) for tool in sandbox.tools_of(agent, platform)],
    )


def resolve_settings(
    requested: RequestedSettings, agent: AgentConfig, kinds: Collection[TestKind], *, can_search: bool
) -> RunSettings:
    simulation_platform = requested.platform or "website"
    replays = "replay" in kinds
    options = run_options(agent, requested.platform if replays else simulation_platform, can_search=can_search)
    if replays:
        _check_modes(requested, options)
    if agent.acts_for_real and not requested.allow_real_actions:
        raise Invalid.field("settings.allow_real_actions", "This agent acts for real, so the run must allow that")
    if requested.model and agent.endpoint and agent.endpoint.body:
        raise Invalid.field("settings.model", "This agent's endpoint chooses its own model")
    return RunSettings(
        platform=options.platform,
        simulation_platform=simulation_platform,
        # Not the options' model: a simulation has the same one whether or not replay tests run beside it.
        model=requested.model or agent.model_on(requested.platform or agent.default_platform),
        tools=requested.tools if replays else {},
        allow_real_actions=requested.allow_real_actions,
        retest_real_actions=requested.retest_real_actions,
        max_cost=requested.max_cost,
        repeats=requested.repeats,
        concurrency=requested.concurrency or options.concurrency,
        reply_seconds=requested.reply_seconds,
    )


def _check_modes(requested: RequestedSettings, options: RunOptions) -> None:
    by_name = {tool.name: tool for tool in options.tools}
    for name, mode in requested.tools.items():
        field, tool = f"settings.tools.{name}", by_name.get(name)
        if tool is None:
            known = ", ".join(by_name) or "none"
            raise Invalid.field(field, f"The agent has no such tool on {options.platform}. It has: {known}")
        if mode not in tool.modes:
            raise Invalid.field(field, tool.unavailable or f"This tool can only be {' or '.join(tool.modes)}")
        if mode == "live" and tool.real_actions:
            require_repeats_allowed(requested, name)


def require_repeats_allowed(requested: RequestedSettings, live_action: str) -> None:
    if (repeats := requested.repeats) > 1 and not requested.allow_real_actions:
        message = f"Each of the {repeats} repeats would call {live_action} for real, so the run must allow that"
        raise Invalid.field("settings.allow_real_actions", message)
