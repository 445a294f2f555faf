"""Stored forecasts. A row holds facts and references; the texts are documents under the forecast's id."""

import asyncio
from contextlib import suppress
from datetime import timedelta

from pydantic import TypeAdapter

from greenroom_common import clock, telemetry
from greenroom_common.api.forecasts import Forecast, ForecastSummary
from greenroom_common.api.paging import BY_TIME, Page
from greenroom_common.api.problems import NotFound, require_same_request
from greenroom_common.bus.topics import FORECAST_COMMANDS
from greenroom_common.infrastructure import Infrastructure
from greenroom_common.messages.forecasts import ForecastEnded, MakeForecast
from greenroom_common.requests.forecaster import GetForecast, ListForecasts, StartForecast
from greenroom_common.storage import mongo
from greenroom_common.storage.documents import DocumentMissing
from greenroom_common.storage.mongo import Row
from greenroom_forecaster.domain.findings import Findings

COLLECTION = "forecaster.forecasts"
FORMAT = 1
SWEEP_SECONDS = 10
POLL_SECONDS = 0.1

_FINDINGS = TypeAdapter(Findings)
_GIVEN_UP = {"status": "failed", "detail": "The forecast was interrupted. Start another."}


class Forecasts:
    def __init__(self, infrastructure: Infrastructure) -> None:
        self._rows = infrastructure.database[COLLECTION]
        self._documents = infrastructure.documents
        self._bus = infrastructure.bus
        self._stall = timedelta(seconds=infrastructure.settings.stall_seconds)

    async def prepare(self) -> None:
        await self._rows.create_index([("organisation_id", 1), ("agent_id", 1), ("created_at", -1), ("_id", -1)])
        await self._rows.create_index("created_at", partialFilterExpression={"status": "running"})
        await mongo.expire_rows(self._rows)

    async def start(self, request: StartForecast) -> Forecast:
        await mongo.insert_absent(self._rows, [_new_row(request)])
        row = await self._row(request)
        if request.traffic.ref and request.traffic.ref != row.get("traffic_ref"):  # a repeat has frozen its own
            await self._documents.erase(request.organisation_id, request.traffic.ref)
        require_same_request(row.get("request_digest", ""), request.request_digest)
        await self._send(row)
        return await self._whole(row)

    async def get(self, request: GetForecast) -> Forecast:
        """Any replica may record the end, so waiting for it reads the row again."""
        loop = asyncio.get_running_loop()
        give_up = loop.time() + request.wait_seconds
        while True:
            row = await self._row(request)
            if row["status"] != "running" or loop.time() >= give_up:
                return await self._whole(row)
            await asyncio.sleep(POLL_SECONDS)

    async def newest(self, request: ListForecasts) -> Page[ForecastSummary]:
        paging = request.paging
        query = {
            "organisation_id": request.organisation_id,
            "agent_id": request.agent_id,
            **mongo.before("created_at", "_id", paging.position(BY_TIME)),
        }
        found = self._rows.find(query, {"sources": 0}).sort([("created_at", -1), ("_id", -1)]).limit(paging.limit + 1)
        rows, cursor = paging.cut(await found.to_list(), lambda row: (row["created_at"], row["_id"]))
        return Page(items=[_summary(row) for row in rows], next_cursor=cursor)

    async def record_ends(self, replies: list[ForecastEnded]) -> None:
        for reply in replies:
            await self._end(reply)

    async def sweep(self) -> None:
        """Covers a crash between storing a forecast and sending its command, and a message that was set aside."""
        now = clock.now()
        stalled = {"status": "running", "created_at": {"$lt": now - self._stall}}
        for row in await self._rows.find(stalled).to_list():
            await self._end(
                ForecastEnded(organisation_id=row["organisation_id"], forecast_id=row["_id"], result_ref=None)
            )
        unsent = {"status": "running", "created_at": {"$lte": now}, "unsent": {"$exists": True}}
        for row in await self._rows.find(unsent).to_list():
            await self._send(row)

    async def _send(self, row: Row) -> None:
        if "unsent" in row:
            await self._bus.publish([FORECAST_COMMANDS.record(MakeForecast.model_validate(row["unsent"]))])
            await self._rows.update_one({"_id": row["_id"]}, {"$unset": {"unsent": ""}})

    async def _end(self, reply: ForecastEnded) -> None:
        """Only the findings outlive a forecast: its other documents quote conversations that they do not name."""
        organisation_id, forecast_id = reply.organisation_id, reply.forecast_id
        own, ending = {"_id": forecast_id, "organisation_id": organisation_id}, await self._ending(reply)
        await self._rows.update_one({**own, "status": "running"}, {"$set": ending})
        if row := await self._rows.find_one({**own, "result_ref": {"$exists": True}}, {"result_ref": 1}):
            await self._documents.erase_all_but(organisation_id, forecast_id, row["result_ref"])
        else:
            await self._documents.erase(organisation_id, forecast_id)

    async def _ending(self, reply: ForecastEnded) -> Row:
        with suppress(DocumentMissing):
            if reply.result_ref:
                found = await self._documents.get(reply.organisation_id, reply.result_ref, _FINDINGS)
                facts = found.model_dump(mode="json", exclude={"topics", "drafts"})
                return {**facts, "result_ref": reply.result_ref}
        return _GIVEN_UP

    async def _row(self, request: StartForecast | GetForecast) -> Row:
        own = {"_id": request.forecast_id, "organisation_id": request.organisation_id, "agent_id": request.agent_id}
        if row := await self._rows.find_one(own):
            return row
        raise NotFound(f"There is no forecast {request.forecast_id!r}.")

    async def _whole(self, row: Row) -> Forecast:
        summary = dict(_summary(row))
        if "result_ref" not in row:
            return Forecast(**summary)
        try:
            found = await self._documents.get(row["organisation_id"], row["result_ref"], _FINDINGS)
        except DocumentMissing:
            raise NotFound(f"There is no forecast {row['_id']!r}.") from None
        return Forecast(**summary, topics=found.topics, drafts=found.drafts)


def _summary(row: Row) -> ForecastSummary:
    return ForecastSummary.model_validate({**row, "id": row["_id"]}, extra="ignore")


def _new_row(request: StartForecast) -> Row:
    row = {
        "_id": request.forecast_id,
        "format": FORMAT,
        "organisation_id": request.organisation_id,
        "agent_id": request.agent_id,
        "created_at": clock.now(),
        "expires_at": request.expires_at,
        "request_digest": request.request_digest,
        "days": request.days,
        "conversations": request.traffic.conversations,
        "sources": [],
    }
    if request.traffic.ref is None or request.model is None:
        period = "day" if request.days == 1 else f"{request.days} days"
        detail = f"There are no recent conversations: no customer wrote on the website in the last {period}."
        return {**row, "status": "finished", "detail": detail}
    command = MakeForecast(
        organisation_id=request.organisation_id,
        agent_id=request.traffic.agent_id,
        forecast_id=request.forecast_id,
        traffic_ref=request.traffic.ref,
        model=request.model,
        expires_at=request.expires_at,
        trace=telemetry.current_trace(),
    )
    return {**row, "status": "running", "traffic_ref": command.traffic_ref, "unsent": command.model_dump()}
