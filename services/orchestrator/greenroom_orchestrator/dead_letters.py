"""The records that were set aside, kept for an operator to look at and send again."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from pymongo import ReplaceOne

from greenroom_common import clock, metrics
from greenroom_common.bus.consuming import CAUSE_HEADER, ORIGIN_HEADER
from greenroom_common.bus.port import Record
from greenroom_common.bus.topics import CASE_HEADER, DEAD_LETTERS, RETENTION, TOPICS
from greenroom_common.digests import digest
from greenroom_common.storage import mongo
from greenroom_common.storage.mongo import Database, Row


@dataclass(frozen=True, slots=True)
class DeadLetter:
    id: str
    at: datetime
    cause: str
    record: Record

    @property
    def obstacle(self) -> str | None:
        """Why it cannot be sent again."""
        topic = next((each for each in TOPICS if each.name == self.record.topic), DEAD_LETTERS)
        if topic is DEAD_LETTERS:
            return "it names no topic to go back to"
        if topic.holds_text:
            return "its text was not kept, so its sender has to send it again"
        if CASE_HEADER in self.record.headers:
            # A worker would pay for calls, and might act for real, for a result that no run takes.
            return "its case has ended, so run the test again"
        return None


class DeadLetters:
    def __init__(self, database: Database) -> None:
        self._rows = database["orchestrator.dead_letters"]

    async def prepare(self) -> None:
        await mongo.expire_rows(self._rows)

    async def keep(self, records: Sequence[Record]) -> None:
        rows = [_row(record) for record in records]
        await mongo.upsert_all(self._rows, [ReplaceOne({"_id": row["_id"]}, row, upsert=True) for row in rows])

    async def held(self, ids: Sequence[str]) -> list[DeadLetter]:
        """Oldest first; all of them if no id is given."""
        rows = self._rows.find({"_id": {"$in": list(ids)}} if ids else {}).sort("at")
        return [_letter(row) async for row in rows]

    async def forget(self, letter: DeadLetter) -> None:
        """One that has failed again in the meantime has a later time, and stays."""
        await self._rows.delete_one({"_id": letter.id, "at": letter.at})

    async def count(self) -> list[metrics.Reading]:
        return [(await self._rows.estimated_document_count(), {})]


def _row(record: Record) -> Row:
    headers, now = dict(record.headers), clock.now()
    topic = headers.pop(ORIGIN_HEADER, "")
    return {
        "_id": digest(topic, record.key, record.value),
        "topic": topic,
        "cause": headers.pop(CAUSE_HEADER, ""),
        "key": record.key,
        "value": record.value,
        "headers": list(headers.items()),
        "at": now,
        "expires_at": now + RETENTION,
    }


def _letter(row: Row) -> DeadLetter:
    record = Record(row["topic"], row["key"], row["value"], dict(row["headers"]))
    return DeadLetter(row["_id"], row["at"], row["cause"], record)
