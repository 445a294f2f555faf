from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from greenroom_common.bus.consuming import consume
from greenroom_common.bus.topics import FORECAST_COMMANDS, FORECAST_REPLIES
from greenroom_common.dispatch import Handlers, handlers_in
from greenroom_common.infrastructure import Infrastructure
from greenroom_common.jobs.erasing import Eraser
from greenroom_common.jobs.pool import JobPool
from greenroom_common.jobs.store import NewJob
from greenroom_common.messages.forecasts import MakeForecast
from greenroom_common.requests.erasure import EraseInForecaster
from greenroom_common.retrying import repeating
from greenroom_common.storage.documents import encode
from greenroom_forecaster.erasing import Erasing
from greenroom_forecaster.forecasts import SWEEP_SECONDS, Forecasts
from greenroom_forecaster.worker import Forecaster

# Each forecast in hand holds its traffic and embeddings. A replica takes these many, and the rest wait unleased.
CAPACITY = 4


@asynccontextmanager
async def running(infrastructure: Infrastructure) -> AsyncIterator[Handlers]:
    bus, settings = infrastructure.bus, infrastructure.settings.model_copy(update={"worker_capacity": CAPACITY})
    forecasts = Forecasts(infrastructure)
    await forecasts.prepare()
    pool = JobPool(infrastructure.database, "forecaster.jobs", bus, settings, Forecaster(infrastructure))
    eraser = Eraser(EraseInForecaster, infrastructure)
    erasing = Erasing(eraser, pool, infrastructure)

    async def receive(commands: list[MakeForecast]) -> None:
        await pool.add([NewJob(each.forecast_id, each.organisation_id, encode(each)) for each in commands])

    consume(bus, FORECAST_COMMANDS, "forecaster", receive)
    consume(bus, FORECAST_REPLIES, "forecaster-replies", forecasts.record_ends)
    async with pool.running(alone=infrastructure.alone), repeating(forecasts.sweep, SWEEP_SECONDS), eraser.running():
        yield {**handlers_in(forecasts, erasing), **eraser.handlers}
