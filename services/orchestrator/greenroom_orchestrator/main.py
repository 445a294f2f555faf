from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from greenroom_common.bus.consuming import consume
from greenroom_common.bus.topics import CASE_REPLIES, DEAD_LETTERS
from greenroom_common.dispatch import Handlers, handlers_in
from greenroom_common.infrastructure import Infrastructure
from greenroom_common.retrying import repeating
from greenroom_orchestrator.comparisons import Comparisons
from greenroom_orchestrator.control import Control
from greenroom_orchestrator.history import History
from greenroom_orchestrator.progress import SWEEP_SECONDS, Progress
from greenroom_orchestrator.run_log import RunLog


@asynccontextmanager
async def running(infrastructure: Infrastructure) -> AsyncIterator[Handlers]:
    runs = RunLog(infrastructure)
    progress, history = Progress(runs, infrastructure), History(runs.read_models, infrastructure.documents)
    await runs.prepare()
    await progress.prepare()
    consume(infrastructure.bus, CASE_REPLIES, "orchestrator", progress.on_replies)
    infrastructure.bus.subscribe(DEAD_LETTERS.name, "orchestrator", progress.on_dead_letters)
    try:
        await runs.outbox.recover(at_once=infrastructure.alone)
        async with repeating(progress.sweep, SWEEP_SECONDS):
            yield handlers_in(
                Control(runs, infrastructure), history, Comparisons(runs, history, infrastructure.documents)
            )
    finally:
        await runs.outbox.close()
