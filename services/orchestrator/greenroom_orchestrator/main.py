from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from greenroom_common.bus.consuming import consume
from greenroom_common.bus.topics import CASE_REPLIES, DEAD_LETTERS
from greenroom_common.dispatch import Handlers, handlers_in
from greenroom_common.infrastructure import Infrastructure
from greenroom_common.jobs.erasing import Eraser
from greenroom_common.requests.erasure import EraseInOrchestrator
from greenroom_common.retrying import repeating
from greenroom_orchestrator.advancing import SWEEP_SECONDS, Advancing
from greenroom_orchestrator.comparisons import Comparisons
from greenroom_orchestrator.control import Control
from greenroom_orchestrator.erasing import Erasing
from greenroom_orchestrator.history import History
from greenroom_orchestrator.retention import Retention
from greenroom_orchestrator.run_log import RunLog
from greenroom_orchestrator.webhooks.wiring import delivering

UNCLAIMED_SECONDS = 60


@asynccontextmanager
async def running(infrastructure: Infrastructure) -> AsyncIterator[Handlers]:
    runs = RunLog(infrastructure)
    advancing, history = Advancing(runs, infrastructure), History(runs.read_models, infrastructure.documents)
    eraser = Eraser(EraseInOrchestrator, infrastructure)
    erasing = Erasing(runs, eraser, infrastructure)
    runs.outbox.add_follower("retention", Retention(runs, eraser).follow)
    await runs.prepare()
    await advancing.prepare()
    consume(infrastructure.bus, CASE_REPLIES, "orchestrator", advancing.on_replies)
    infrastructure.bus.subscribe(DEAD_LETTERS.name, "orchestrator", advancing.on_dead_letters)
    try:
        await runs.outbox.recover(at_once=infrastructure.alone)
        async with (
            repeating(advancing.sweep, SWEEP_SECONDS),
            repeating(erasing.remove_unclaimed_inputs, UNCLAIMED_SECONDS),
            eraser.running(),
            delivering(infrastructure) as webhooks,
        ):
            comparisons = Comparisons(runs, history, infrastructure.documents)
            owners = (Control(runs, infrastructure), history, comparisons, erasing, webhooks)
            yield {**handlers_in(*owners), **eraser.handlers}
    finally:
        await runs.outbox.close()
