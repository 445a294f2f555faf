from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from greenroom_common.bus.topics import EXECUTOR_COMMANDS
from greenroom_common.dispatch import Handlers
from greenroom_common.infrastructure import Infrastructure
from greenroom_common.jobs.cases import working_on_cases
from greenroom_common.messages.cases import ExecuteCase
from greenroom_executor.worker import Executor


@asynccontextmanager
async def running(infrastructure: Infrastructure) -> AsyncIterator[Handlers]:
    executor = Executor(infrastructure)
    async with working_on_cases("executor", EXECUTOR_COMMANDS, ExecuteCase, executor, infrastructure):
        yield {}
