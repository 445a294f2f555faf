"""Erasing forecasts. One that may quote a conversation goes whole: it is quickly made again."""

from contextlib import suppress

from pydantic import TypeAdapter

from greenroom_common.api.erasure import TracedForecast
from greenroom_common.infrastructure import Infrastructure
from greenroom_common.jobs.erasing import Eraser
from greenroom_common.jobs.pool import JobPool
from greenroom_common.messages.erasures import WholeAgent, WholeConversation, WholeForecast
from greenroom_common.messages.forecasts import Traffic
from greenroom_common.requests.erasure import TraceForecasts
from greenroom_common.storage.documents import DocumentMissing
from greenroom_common.storage.mongo import Row
from greenroom_forecaster.domain.findings import Findings
from greenroom_forecaster.forecasts import COLLECTION

_TRAFFIC, _FINDINGS = TypeAdapter(Traffic), TypeAdapter(Findings)


class Erasing:
    def __init__(self, eraser: Eraser, pool: JobPool, infrastructure: Infrastructure) -> None:
        self._eraser, self._pool = eraser, pool
        self._rows = infrastructure.database[COLLECTION]
        self._documents = infrastructure.documents
        eraser.on(WholeForecast, self._remove_forecast)
        eraser.on(WholeConversation, self._remove_quoting)
        eraser.on(WholeAgent, self._remove_agent)

    async def trace(self, request: TraceForecasts) -> list[TracedForecast]:
        rows = await self._quoting(request.organisation_id, request.agent_id, request.conversation_id)
        return [
            TracedForecast(forecast_id=row["_id"], drafts=await self._drafts(row, request.conversation_id))
            for row in rows
        ]

    async def _remove_forecast(self, organisation_id: str, target: WholeForecast) -> None:
        await self._rows.delete_one({"_id": target.forecast_id, "organisation_id": organisation_id})
        await self._pool.drop(organisation_id, {"$eq": target.forecast_id})
        await self._documents.erase(organisation_id, target.forecast_id)

    async def _remove_quoting(self, organisation_id: str, target: WholeConversation) -> None:
        for row in await self._quoting(organisation_id, target.agent_id, target.conversation_id):
            await self._eraser.erase(organisation_id, WholeForecast(forecast_id=row["_id"]))

    async def _remove_agent(self, organisation_id: str, target: WholeAgent) -> None:
        own = {"organisation_id": organisation_id, "agent_id": target.agent_id}
        for row in await self._rows.find(own, {"_id": 1}).to_list():
            await self._eraser.erase(organisation_id, WholeForecast(forecast_id=row["_id"]))

    async def _quoting(self, organisation_id: str, agent_id: str, conversation_id: str) -> list[Row]:
        own, found = {"organisation_id": organisation_id, "agent_id": agent_id}, {}
        # The running ones first, so that one which ends meanwhile is among the finished.
        for row in await self._rows.find({**own, "status": "running"}).to_list():
            with suppress(DocumentMissing):
                traffic = await self._documents.get(organisation_id, row["traffic_ref"], _TRAFFIC)
                if traffic.quotes(conversation_id):
                    found[row["_id"]] = row
        found |= {row["_id"]: row async for row in self._rows.find({**own, "sources": conversation_id})}
        return list(found.values())

    async def _drafts(self, row: Row, conversation_id: str) -> list[str]:
        with suppress(DocumentMissing):
            if "result_ref" in row:
                findings = await self._documents.get(row["organisation_id"], row["result_ref"], _FINDINGS)
                return [draft.id for draft in findings.drafts if conversation_id in draft.sources]
        return []
