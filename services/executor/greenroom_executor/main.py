from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from greenroom_common.bus.topics import EXECUTOR_COMMANDS
from greenroom_common.dispatch import Handlers, handlers_in
from greenroom_common.infrastructure import Infrastructure
from greenroom_common.jobs.cases import working_on_cases
from greenroom_common.jobs.erasing import Eraser
from greenroom_common.messages.cases import ExecuteCase
from greenroom_common.messages.erasures import WholeAgent
from greenroom_common.requests.erasure import EraseInExecutor
from greenroom_executor.playground import Playground
from greenroom_executor.revisions import Revisions
from greenroom_executor.tools.sandbox import LiveTools
from greenroom_executor.worker import Executor


@asynccontextmanager
async def running(infrastructure: Infrastructure) -> AsyncIterator[Handlers]:
    revisions, live = Revisions(infrastructure.documents), LiveTools()
    executor, playground = Executor(infrastructure, revisions, live), Playground(infrastructure, revisions, live)
    await playground.prepare()
    eraser = Eraser(EraseInExecutor, infrastructure)
    eraser.on(WholeAgent, playground.remove_chats)
    async with working_on_cases("executor", EXECUTOR_COMMANDS, ExecuteCase, executor, eraser, infrastructure):
        yield {**handlers_in(playground), **eraser.handlers}
