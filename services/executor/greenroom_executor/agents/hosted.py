from collections.abc import Collection, Mapping, Sequence
from typing import Any

from greenroom_common.models.calls import ChatMessage, Completion, ModelCall, ModelFailed
from greenroom_executor.domain.prompting import system_messages
from greenroom_executor.domain.replies import CaseFailed
from greenroom_executor.scene import Scene


class HostedAgent:
    def __init__(self, scene: Scene, tools_on: Collection[str]) -> None:
        self._scene = scene
        self._system = system_messages(scene.agent, scene.platform, tools_on)

    async def step(
        self, chat: Sequence[ChatMessage], functions: Sequence[Mapping[str, Any]], seconds: float
    ) -> Completion:
        scene = self._scene
        assert scene.model is not None
        try:
            async with scene.journal.interruptible():
                call = ModelCall(
                    scene.model, [*self._system, *chat], seconds, functions, temperature=scene.agent.temperature
                )
                return await scene.tab.complete(scene.call_key("agent"), "agent", call)
        except ModelFailed as error:
            raise CaseFailed.of_agent(error) from None
