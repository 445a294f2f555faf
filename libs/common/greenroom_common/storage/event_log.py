"""An append-only log of event streams: one row an append, unique on stream and version."""

from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass
from datetime import datetime

from pydantic import TypeAdapter
from pymongo.errors import DuplicateKeyError

from greenroom_common import clock
from greenroom_common.bus.topics import RETENTION
from greenroom_common.storage import mongo
from greenroom_common.storage.mongo import Database, Row

FORMAT = 1


class AppendConflict(Exception):
    """Someone else has written this version, or taken this turn in the lane."""


class StreamErased(Exception):
    """Its events are gone, and its name cannot be used again."""


@dataclass(frozen=True, slots=True)
class LanePosition:
    """A stream's place among those that must follow one another. Only one stream gets each ordinal."""

    lane: str
    ordinal: int


@dataclass(frozen=True, slots=True)
class Append[Event]:
    stream: str
    version: int
    events: Sequence[Event]


@dataclass(frozen=True, slots=True)
class Head:
    version: int
    at: datetime
    closed: bool


class EventLog[Event]:
    def __init__(self, database: Database, name: str, codec: TypeAdapter[list[Event]]) -> None:
        self._rows = database[name]
        self._codec = codec

    async def prepare(self) -> None:
        await self._rows.create_index(
            [("lane", 1), ("ordinal", 1)], unique=True, partialFilterExpression={"lane": {"$exists": True}}
        )
        await self._rows.create_index("organisation_id")
        await mongo.expire_rows(self._rows)

    async def append(
        self,
        append: Append[Event],
        *,
        organisation_id: str,
        closes: bool,
        position: LanePosition | None = None,
        expires_at: datetime | None = None,
    ) -> None:
        row = {
            "_id": _key(append.stream, append.version),
            "format": FORMAT,
            "organisation_id": organisation_id,
            "stream": append.stream,
            "version": append.version,
            "at": clock.now(),
            "closes": closes,
            "events": self._codec.dump_json(list(append.events)).decode(),
            **({"lane": position.lane, "ordinal": position.ordinal} if position else {}),
            **mongo.expiry(expires_at),
        }
        try:
            await self._rows.insert_one(row)
        except DuplicateKeyError:
            raise AppendConflict(row["_id"]) from None

    async def read(self, stream: str, after: int = 0) -> list[Append[Event]]:
        span = {**mongo.under(stream), "$gt": _key(stream, after)}
        rows = await self._rows.find({"_id": span}).sort("_id").to_list()
        if any("events" not in row for row in rows):
            raise StreamErased(stream)
        return [Append(stream, row["version"], self._codec.validate_json(row["events"])) for row in rows]

    async def erase(self, stream: str) -> None:
        """For a closed stream. Its rows stay without their events, so a writer with an old state still conflicts.

        The first stays for good, because it holds the stream's turn in its lane.
        """
        await self._rows.update_many({"_id": mongo.under(stream)}, {"$unset": {"events": ""}, "$set": {"closes": True}})
        later = {**mongo.under(stream), "$gt": _key(stream, 1)}
        await self._rows.update_many({"_id": later}, {"$min": {"expires_at": clock.now() + RETENTION}})

    async def is_erased(self, stream: str) -> bool:
        erased = {"_id": _key(stream, 1), "events": {"$exists": False}}
        return await self._rows.find_one(erased, {"_id": 1}) is not None

    async def head(self, stream: str) -> Head | None:
        row = await self._last({"_id": mongo.under(stream)}, "_id")
        return Head(row["version"], row["at"], row["closes"]) if row else None

    async def latest_in(self, lane: str) -> tuple[str, int] | None:
        """The last stream to take a turn in this lane, and its ordinal."""
        row = await self._last({"lane": lane}, "ordinal")
        return (row["stream"], row["ordinal"]) if row else None

    async def streams(self) -> AsyncIterator[str]:
        """Every stream. This reads the whole log, so it is for rebuilding and not for requests."""
        async for row in self._rows.find({"version": 1}, {"stream": 1}):
            yield row["stream"]

    async def _last(self, query: Row, order: str) -> Row | None:
        return await self._rows.find_one(query, {"events": 0}, sort=[(order, -1)])


def _key(stream: str, version: int) -> str:
    return f"{stream}/{version:08d}"
