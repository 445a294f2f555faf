"""Forecasts as leased jobs."""

from concurrent.futures import ThreadPoolExecutor

from greenroom_common import telemetry
from greenroom_common.bus.port import Record
from greenroom_common.bus.topics import FORECAST_REPLIES
from greenroom_common.infrastructure import Infrastructure
from greenroom_common.jobs.pool import Job
from greenroom_common.jobs.store import Lease
from greenroom_common.messages.forecasts import ForecastEnded, MakeForecast
from greenroom_common.storage.documents import DocumentMissing
from greenroom_forecaster.attempt import Attempt


class Forecaster:
    def __init__(self, infrastructure: Infrastructure) -> None:
        self._infrastructure = infrastructure
        # One thread, so that only one forecast's matrices are in memory at a time.
        self._thread = ThreadPoolExecutor(1, "forecast")

    async def work(self, job: Job) -> Record:
        command = MakeForecast.model_validate_json(job.lease.command, extra="ignore")
        with telemetry.span("forecast", command.trace, {"greenroom.forecast": command.forecast_id}):
            try:
                return _ended(command, await Attempt(command, job, self._infrastructure, self._thread).run())
            except DocumentMissing:
                return _ended(command, None)

    def abandon(self, lease: Lease) -> Record:
        return _ended(MakeForecast.model_validate_json(lease.command, extra="ignore"), None)


def _ended(command: MakeForecast, result_ref: str | None) -> Record:
    return FORECAST_REPLIES.record(
        ForecastEnded(organisation_id=command.organisation_id, forecast_id=command.forecast_id, result_ref=result_ref)
    )
