"""Finding runs for baselines, erasure and retention, in the read model of run summaries."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from datetime import datetime

from greenroom_common.api.runs import Run
from greenroom_common.storage import mongo
from greenroom_common.storage.mongo import Collection, Row

NEWEST = [("started_at", -1), ("_id", -1)]


@dataclass(frozen=True, slots=True)
class Lane:
    organisation_id: str
    agent_id: str
    label: str | None


@dataclass(frozen=True, slots=True)
class Listed:
    id: str
    lane: Lane
    started_at: datetime
    finished: bool


class RunIndex:
    def __init__(self, runs: Collection) -> None:
        self._runs = runs

    async def prepare(self) -> None:
        for field in ("conversation_ids", "baseline_id", "rejudges"):
            await self._runs.create_index(
                [(field, 1), ("organisation_id", 1), ("agent_id", 1)],
                partialFilterExpression={field: {"$exists": True}},
            )
        await self._runs.create_index(
            [("organisation_id", 1), ("agent_id", 1), ("label", 1), ("complete", 1), *NEWEST],
            partialFilterExpression={"complete": True},
        )

    async def complete(self, lane: Lane, most: int) -> Iterator[Run]:
        """Newest first. A run that was stopped, or graded nothing, is no use as a baseline."""
        rows = self._runs.find({**asdict(lane), "complete": True}, {"view": 1}, batch_size=most)
        return (Run.model_validate_json(row["view"]) for row in await rows.sort(NEWEST).limit(most).to_list())

    async def latest_whole(self, lane: Lane) -> str | None:
        """The latest complete run that was not of chosen tests alone."""
        whole = {**asdict(lane), "complete": True, "partial": {"$exists": False}}
        row = await self._runs.find_one(whole, {"_id": 1}, sort=NEWEST)
        return row["_id"] if row else None

    async def made_from(self, organisation_id: str, agent_id: str, conversation_id: str) -> list[str]:
        return await self._ids(organisation_id, agent_id, {"conversation_ids": conversation_id})

    async def rejudging(self, organisation_id: str, agent_id: str, run_id: str) -> list[str]:
        return await self._ids(organisation_id, agent_id, {"rejudges": run_id})

    async def oldest(self, organisation_id: str, agent_id: str, most: int) -> list[str]:
        """Previews too. Erasing from the old end never has to look for an earlier latest result."""
        return await self._ids(organisation_id, agent_id, {"shelf": {"$in": ["history", "labelled", "previews"]}}, most)

    async def with_baseline(self, organisation_id: str, run_id: str) -> list[Listed]:
        rows = self._runs.find({"baseline_id": run_id, "organisation_id": organisation_id}, {"view": 0})
        return [_listed(row) async for row in rows]

    async def beyond(self, lane: Lane, newest: int) -> list[Listed]:
        """The finished runs after so many of the newest."""
        return [_listed(row) async for row in self._runs.find(_finished(lane), {"view": 0}).sort(NEWEST).skip(newest)]

    async def is_among_newest(self, run: Listed, newest: int) -> bool:
        """Of the finished runs of its own lane."""
        newer = {**_finished(run.lane), "$nor": [mongo.before("started_at", "_id", (run.started_at, run.id))]}
        newer["started_at"] = {"$gte": run.started_at}
        return await self._runs.count_documents(newer, limit=newest + 1) <= newest

    async def _ids(self, organisation_id: str, agent_id: str, wanted: Row, most: int = 0) -> list[str]:
        rows = self._runs.find({"organisation_id": organisation_id, "agent_id": agent_id, **wanted}, {"_id": 1})
        return [row["_id"] async for row in rows.sort([("started_at", 1), ("_id", 1)]).limit(most)]


def _finished(lane: Lane) -> Row:
    place = {"shelf": "history"} if lane.label is None else {"label": lane.label}
    return {"organisation_id": lane.organisation_id, "agent_id": lane.agent_id, **place, "finished": True}


def _listed(row: Row) -> Listed:
    lane = Lane(row["organisation_id"], row["agent_id"], row["label"])
    return Listed(row["_id"], lane, row["started_at"], row["finished"])
