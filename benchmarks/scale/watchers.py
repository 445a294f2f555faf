"""Many people watching one run, over server-sent events."""

import asyncio
from collections.abc import Iterator

import aiohttp
import uvloop

from benchmarks.harness import replay_tests
from benchmarks.scale.measuring import Reading
from benchmarks.scale.stage import Stage

CASES = 200


def many_watchers(stage: Stage, watchers: int) -> Iterator[Reading]:
    agent = stage.agent("Watched", replay_tests(CASES, "watched"))
    finished = stage.run(agent).id

    def all_hear(run_id: str) -> bool:
        return uvloop.run(_watch(stage, run_id, watchers)) == [CASES + 2] * watchers

    yield stage.time("a live run of 200 cases", "API", lambda: all_hear(stage.client.start_run(agent).id), 3)
    yield stage.time("a finished run", "API", lambda: all_hear(finished), 3)


async def _watch(stage: Stage, run_id: str, watchers: int) -> list[int]:
    """How many events each watcher got."""
    async with aiohttp.ClientSession(headers=stage.authorization, connector=aiohttp.TCPConnector(limit=0)) as session:

        async def count() -> int:
            async with session.get(f"{stage.url}/v1/runs/{run_id}/events") as reply:
                return (await reply.read()).count(b"\ndata: ")

        return await asyncio.gather(*(count() for _ in range(watchers)))
