"""The run block's choices. Only those that differ from the agent's defaults are kept, so a new default shows."""

from typing import Self

from greenroom_common.api.base import ModelName, Shape
from greenroom_common.api.runs import RequestedSettings, RunOptions
from greenroom_common.api.tools import Platform, ToolMode, ToolOption
from greenroom_console.domain.form import Form


class RunChoices(Shape):
    platform: Platform | None = None
    model: ModelName | None = None
    tools: dict[str, ToolMode] = {}
    allow_real_actions: bool = False
    compare: bool = True

    def changed_by(self, form: Form, options: RunOptions) -> Self:
        """A step of the guide shows only some of the fields, and names those in `shown`."""
        tools = {
            tool.name: _chosen_mode(tool, form) if tool.name in form.all("listed") else self.mode_of(tool)
            for tool in options.tools
        }
        typed = {
            "platform": form.optional("platform"),
            "model": form.optional("model"),
            "tools": {tool.name: tools[tool.name] for tool in options.tools if tools[tool.name] != _usual_mode(tool)},
            "allow_real_actions": bool(form["allow_real_actions"]),
            "compare": bool(form["compare"]),
        }
        return self.model_validate(self.model_dump() | {name: typed[name] for name in typed.keys() & form.all("shown")})

    def mode_of(self, tool: ToolOption) -> ToolMode:
        """The agent may have changed since a mode was chosen."""
        chosen = self.tools.get(tool.name)
        return chosen if chosen is not None and chosen in tool.modes else _usual_mode(tool)

    def settings(self, options: RunOptions) -> RequestedSettings:
        return RequestedSettings(
            platform=self.platform,
            model=self.model,
            tools={tool.name: self.mode_of(tool) for tool in options.tools if self.mode_of(tool) != _usual_mode(tool)},
            allow_real_actions=self.allow_real_actions and options.acts_for_real,
        )

    def acts_for_real(self, options: RunOptions) -> bool:
        return options.acts_for_real or any(
            tool.real_actions and self.mode_of(tool) == "live" for tool in options.tools
        )


def _usual_mode(tool: ToolOption) -> ToolMode:
    return "live" if tool.default == "live" else "off"


def _chosen_mode(tool: ToolOption, form: Form) -> ToolMode:
    """Switching an action on only simulates it. Making it live is a second, separate choice."""
    if tool.name not in form.all("on"):
        return "off"
    return "live" if _usual_mode(tool) == "live" or tool.name in form.all("live") else "simulated"
