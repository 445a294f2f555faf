"""Deliveries in MongoDB.

`due` is when one may next be claimed, and is absent once it has ended. A claim outlasts the attempt's
deadline, so it needs no renewal. An ended delivery stays, without its body, so that a repeat of its event
has no effect.
"""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from datetime import datetime, timedelta

from pymongo import UpdateOne

from greenroom_common import clock
from greenroom_common.api.events import EventType, RunEvent
from greenroom_common.bus.topics import RETENTION, RUN_EVENTS
from greenroom_common.digests import digest
from greenroom_common.ids import new_id
from greenroom_common.storage import mongo
from greenroom_common.storage.mongo import Database, Row
from greenroom_orchestrator.webhooks.schedule import ATTEMPT_SECONDS, PATIENCE

FORMAT = 1
CLAIM = timedelta(seconds=2 * ATTEMPT_SECONDS)
_OPEN = {"due": {"$exists": True}}


@dataclass(frozen=True, slots=True)
class Claimed:
    id: str
    organisation_id: str
    event_id: str
    event_type: EventType
    body: bytes
    attempt: int
    give_up_at: datetime
    holder: str


class DeliveryQueue:
    def __init__(self, database: Database) -> None:
        self._rows = database["orchestrator.deliveries"]

    async def prepare(self) -> None:
        await self._rows.create_index([("webhook_id", 1), ("due", 1)], partialFilterExpression=_OPEN)
        await self._rows.create_index([("due", 1), ("webhook_id", 1)], partialFilterExpression=_OPEN)
        await self._rows.create_index("organisation_id")
        await mongo.expire_rows(self._rows)

    async def add(self, wanted: Sequence[tuple[str, RunEvent]]) -> None:
        """Each is a webhook's id and an event."""
        now = clock.now()
        rows = [
            {
                "_id": f"msg_{digest(webhook_id, event.id)}",
                "format": FORMAT,
                "organisation_id": event.data.organisation_id,
                "webhook_id": webhook_id,
                "event_id": event.id,
                "event_type": event.type,
                "body": RUN_EVENTS.codec.dump_json(event),
                "attempt": 0,
                "due": now,
                "give_up_at": now + PATIENCE,
                "expires_at": now + RETENTION,
            }
            for webhook_id, event in wanted
        ]
        await mongo.insert_absent(self._rows, rows)

    async def webhooks_waiting(self) -> list[str]:
        return await self._rows.distinct("webhook_id", {"due": {"$lte": clock.now()}})

    async def claim(self, webhook_id: str, most: int) -> list[Claimed]:
        now, holder = clock.now(), new_id("holder")
        due = {"webhook_id": webhook_id, "due": {"$lte": now}}
        ids = [row["_id"] for row in await self._rows.find(due, {"_id": 1}).sort("due").limit(most).to_list()]
        if not ids:
            return []
        claim = {"$set": {"holder": holder, "due": now + CLAIM}, "$inc": {"attempt": 1}}
        await self._rows.update_many({"_id": {"$in": ids}, **due}, claim)
        return [_claimed(row) for row in await self._rows.find({"_id": {"$in": ids}, "holder": holder}).to_list()]

    async def settle(self, attempts: Sequence[tuple[Claimed, datetime | None]]) -> None:
        """Each comes with the time of its next attempt, or None if it has ended."""
        writes = [
            UpdateOne(
                {"_id": claimed.id, "holder": claimed.holder},
                {"$set": {"due": due}} if due else {"$unset": {"due": "", "body": "", "holder": ""}},
            )
            for claimed, due in attempts
        ]
        await mongo.through_outages(lambda: self._rows.bulk_write(writes, ordered=False))

    async def drop(self, organisation_id: str, webhook_id: str) -> None:
        await self._rows.delete_many({"webhook_id": webhook_id, "organisation_id": organisation_id, **_OPEN})


def _claimed(row: Row) -> Claimed:
    return Claimed(id=row["_id"], **{field.name: row[field.name] for field in fields(Claimed) if field.name != "id"})
