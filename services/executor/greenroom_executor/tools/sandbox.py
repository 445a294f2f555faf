"""The only way from an agent to a tool. What happens to a call is what the table says."""

import asyncio
from collections import defaultdict
from collections.abc import Sequence
from typing import Self

from greenroom_common import sandbox as table
from greenroom_common import telemetry
from greenroom_common.api.outcomes import Usage
from greenroom_common.api.tools import ToolUse, Treatment
from greenroom_common.arguments import same
from greenroom_common.meter.charges import FREE
from greenroom_common.models.calls import FunctionCall
from greenroom_common.models.structured import storable
from greenroom_executor.domain import functions, procedures, stand_ins
from greenroom_executor.domain.functions import Arguments, Function, ToolFailed
from greenroom_executor.scene import Scene
from greenroom_executor.tools.live import LiveTools

__all__ = ["LiveTools", "Sandbox"]

RESULT_CHARACTERS = 16_000


class Sandbox:
    def __init__(
        self, scene: Scene, live: LiveTools, treatments: dict[str, Treatment], offered: Sequence[Function]
    ) -> None:
        self._scene = scene
        self._live = live
        self._functions = functions.by_wire_name(offered)
        self.treatments = treatments
        self.definitions = [function.definition for function in self._functions.values()]
        self.tools_on = {function.tool.name for function in offered}

    @classmethod
    async def open(cls, scene: Scene, live: LiveTools) -> Self:
        treatments: dict[str, Treatment] = {}
        offered: list[Function] = []
        for tool in table.tools_of(scene.agent, scene.platform):
            treatment = treatments[tool.name] = table.treatment(tool, _circumstances(scene, tool.name))
            if treatment not in {"off", "unavailable"}:
                offered += functions.functions_of(scene.agent, tool, treatment, await live.remote_tools(scene, tool))
            if (tool.kind, treatment) == ("knowledge", "live"):
                await live.knowledge(scene)  # here, so that building the index is not taken from the reply's time
        return cls(scene, live, treatments, offered)

    @property
    def observable(self) -> list[str]:
        endpoint = self._scene.agent.endpoint
        if endpoint and not endpoint.returns_tool_calls:
            return []
        called = (use.name for use in self._scene.progress.tool_uses if use.treatment not in {"off", "unavailable"})
        return list(dict.fromkeys([*(function.name for function in self._functions.values()), *called]))

    async def answer(self, call: FunctionCall, seconds: float) -> ToolUse:
        function, arguments = self._function(call.name), {}
        if function is None:
            treatment: Treatment = "off" if self.treatments.get(call.name) == "off" else "unavailable"
            return ToolUse(
                name=call.name, arguments={}, treatment=treatment, result="There is no such tool.", failed=True
            )
        try:
            arguments = functions.read_arguments(call.arguments)
            functions.require_arguments(function, arguments)
        except ToolFailed as failure:
            return ToolUse(
                name=function.name, arguments=arguments, treatment="skipped", result=f"Error: {failure}", failed=True
            )
        if earlier := self._already_taken(function, arguments):
            return earlier.model_copy(update={"repeated": True})
        try:
            result, failed = await self._result(function, arguments, seconds), False
        except ToolFailed as failure:
            result, failed = f"Error: {failure}", True
        shown = self._scene.progress.reply.displayed
        if not failed and (display := stand_ins.display_of(function)) and display not in shown:
            shown.append(display)
        result = storable(self._scene.credentials.redact(result))
        if len(result) > RESULT_CHARACTERS and function.treatment == "live":
            result = f"{result[:RESULT_CHARACTERS]}\n[cut: the result has {len(result):,} characters]"
        return ToolUse(
            name=function.name, arguments=arguments, treatment=function.treatment, result=result, failed=failed
        )

    def _function(self, name: str) -> Function | None:
        agent = self._scene.agent
        if name not in self._functions and agent.endpoint and all(tool.name != name for tool in agent.tools):
            return functions.undeclared(name)
        return self._functions.get(name)

    def _already_taken(self, function: Function, arguments: Arguments) -> ToolUse | None:
        """However it ended: after a time-out or a 500, the action may still have happened."""
        if not _is_real_action(function):
            return None
        uses = (use for use in self._scene.progress.tool_uses if not use.refused)
        return next((use for use in uses if use.name == function.name and same(use.arguments, arguments)), None)

    async def _result(self, function: Function, arguments: Arguments, seconds: float) -> str:
        scene = self._scene
        if function.treatment != "live":
            return stand_ins.stand_in_result(function, arguments, scene.script.mocks)
        if function.tool.kind == "procedures":
            return self._advance_procedure(function, arguments)
        price = scene.infrastructure.meter.price_of(f"tool:{function.tool.name}", f"tool:{function.tool.kind}")
        record = await scene.admit("tool", function.tool.name, price or FREE)
        if _is_real_action(function):
            await scene.journal.commit_intent(f"the live call of {function.name}")
        scene.progress.usage += record(Usage(calls=1))
        await scene.tab.settle()  # before the call, which is never made again
        attributes = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": function.name}
        try:
            with telemetry.span(f"execute_tool {function.name}", attributes=attributes):
                async with asyncio.timeout(min(seconds, function.tool.timeout_seconds)):
                    return await self._live.call(scene, function, arguments)
        except TimeoutError:
            raise ToolFailed("The tool did not answer in time. Whether it acted is not known.") from None

    def _advance_procedure(self, function: Function, arguments: Arguments) -> str:
        known, progress = self._scene.agent.procedures, self._scene.progress
        if function.operation == "start":
            progress.procedure = procedures.start(known, arguments["name"])
        else:
            progress.procedure = procedures.finish_step(known, progress.procedure)
        by_tool = defaultdict(list)
        for offered in self._functions.values():
            by_tool[offered.tool.name].append(offered.wire_name)
        return procedures.describe(known, progress.procedure, by_tool)


def _is_real_action(function: Function) -> bool:
    return function.treatment == "live" and table.takes_real_actions(function.tool)


def _circumstances(scene: Scene, tool_name: str) -> table.Circumstances:
    script = scene.script
    return table.Circumstances(
        scene.kind,
        can_search=bool(scene.infrastructure.settings.search_url),
        mode=scene.modes.get(tool_name),
        mocked=any(table.names_tool(tool_name, mock.tool) for mock in script.mocks),
        checked=any(table.names_tool(tool_name, checked) for checked in script.checked_tools),
        allow_read_only=script.allow_read_only,
    )
