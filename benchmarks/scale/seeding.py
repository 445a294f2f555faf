"""A long history without the wait: a real run's events, appended again as earlier runs that share its texts."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import uvloop

from greenroom_common.bus.memory import MemoryBus
from greenroom_common.ids import new_id
from greenroom_common.infrastructure import connected
from greenroom_common.settings import Settings
from greenroom_orchestrator.domain.events import RunStarted
from greenroom_orchestrator.run_log import RunLog

AT_ONCE = 50


def copy_run(settings: Settings, run_id: str, copies: int, *, readable: bool = True) -> None:
    """Unless they are `readable`, the copies are in the log alone."""
    with ThreadPoolExecutor(1) as thread:  # a browser keeps an event loop on the caller's
        thread.submit(lambda: uvloop.run(_copy(settings, run_id, copies, readable))).result()


async def _copy(settings: Settings, run_id: str, copies: int, readable: bool) -> None:
    async with connected(settings, MemoryBus()) as infrastructure:
        runs = RunLog(infrastructure)
        started, *later = (event for commit in await runs.streams.history(run_id) for event in commit.events)
        assert isinstance(started, RunStarted)
        ages = iter(range(1, copies + 1))

        async def append() -> None:
            for minutes in ages:
                copy_id, at = new_id("run"), started.at - timedelta(minutes=minutes)
                first = started.model_copy(update={"run_id": copy_id, "at": at, "ordinal": 0})
                commit = await runs.streams.begin(copy_id, [first, *later], None)
                if readable:
                    await runs.read_models.project([commit])

        await asyncio.gather(*(append() for _ in range(AT_ONCE)))
