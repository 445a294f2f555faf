"""One reply of the agent: the tool loop, bounded in steps and in time."""

import asyncio

from greenroom_common.jobs.stops import Interrupted
from greenroom_common.meter.messages import MessagesExhausted
from greenroom_executor.agents.external import ExternalAgent
from greenroom_executor.agents.hosted import HostedAgent
from greenroom_executor.domain.prompting import chat_messages
from greenroom_executor.domain.replies import CaseFailed, require_acceptable
from greenroom_executor.scene import Scene
from greenroom_executor.tools.sandbox import Sandbox


class Replier:
    def __init__(self, scene: Scene, sandbox: Sandbox) -> None:
        self._scene = scene
        self._sandbox = sandbox
        self._earlier = chat_messages(scene.script.conversation)
        endpoint = scene.agent.endpoint
        self._agent = ExternalAgent(scene, endpoint) if endpoint else HostedAgent(scene, sandbox.tools_on)

    async def reply(self) -> None:
        """Goes on from wherever the saved progress stands. The caller saves the finished turn."""
        scene = self._scene
        if scene.kind == "replay":
            return await self._reply()
        try:
            async with scene.tab.message(scene.message_key, refund_on=(CaseFailed, Interrupted)):
                return await self._reply()
        except MessagesExhausted as error:
            raise CaseFailed("messages_exhausted", str(error)) from None

    async def _reply(self) -> None:
        scene, progress, loop = self._scene, self._scene.progress, asyncio.get_running_loop()
        deadline = loop.time() + scene.reply_seconds
        seconds = scene.reply_seconds
        while seconds > 0:
            if calls := progress.unanswered_calls:
                progress.add_tool_result(calls[0], await self._sandbox.answer(calls[0], seconds))
            else:
                step = await self._agent.step([*self._earlier, *progress.chat], self._sandbox.definitions, seconds)
                progress.usage += step.usage
                require_acceptable(step, progress.reply)
                progress.add_step(step)
                if not step.calls:
                    progress.close_reply()
                    return
            await scene.journal.save_step()
            seconds = deadline - loop.time()
        raise CaseFailed("timeout", f"The agent and its tools gave no answer in {scene.reply_seconds:g} s.")
