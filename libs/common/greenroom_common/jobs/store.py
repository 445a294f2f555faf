"""Jobs in MongoDB. Every write after the claim names its holder, so one whose lease has passed cannot write.

`due` is when a job may next be claimed: now while it waits, the lease's end while it is held, and absent
once it is done. A done job stays, without its content, so that a redelivered command has no effect.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta

from pymongo import UpdateOne
from pymongo.errors import PyMongoError

from greenroom_common import clock
from greenroom_common.batching import Batcher
from greenroom_common.bus.port import Record
from greenroom_common.bus.topics import RETENTION
from greenroom_common.ids import new_id
from greenroom_common.jobs import slots
from greenroom_common.storage import mongo
from greenroom_common.storage.mongo import Database, Row

_UNDONE = {"due": {"$exists": True}}


class LeaseLost(Exception):
    """Another worker may have the job now."""


@dataclass(frozen=True, slots=True)
class NewJob:
    id: str
    organisation_id: str
    command: bytes
    cap: int | None = None
    """It starts only while its organisation has fewer capped jobs than this in hand."""


@dataclass(frozen=True, slots=True)
class Lease:
    job_id: str
    organisation_id: str
    holder: str
    attempt: int
    command: bytes
    progress: bytes | None = None
    reply: Record | None = None

    def ref(self, folder: str, name: str) -> str:
        """Where this holder stores a text. It names the holder, so a stale one cannot fix another's."""
        return f"{folder}/{name}-{self.holder[-8:]}"


class JobStore:
    def __init__(self, database: Database, name: str, lease_seconds: float) -> None:
        self._rows = database[name]
        self._term = timedelta(seconds=lease_seconds)
        self._writer: Batcher[tuple[Lease, Row], bool] = Batcher(self._write_all)

    async def prepare(self) -> None:
        await self._rows.create_index([("due", 1), ("organisation_id", 1)], partialFilterExpression=_UNDONE)
        await self._rows.create_index("organisation_id")
        await slots.prepare(self._rows)
        await mongo.expire_rows(self._rows)

    async def add(self, starting: Sequence[NewJob], waiting: Sequence[NewJob]) -> list[Lease]:
        """Stores the jobs that are new. Those in `starting` are stored already leased, which saves a claim."""
        now, holder = clock.now(), new_id("holder")
        leased = {"holder": holder, "attempt": 1, "due": now + self._term}
        rows = [
            {"_id": job.id, "organisation_id": job.organisation_id, "command": job.command, **state}
            | ({"cap": job.cap} if job.cap else {})
            for jobs, state in ((starting, leased), (waiting, {"attempt": 0, "due": now}))
            for job in jobs
        ]
        ours = {"_id": {"$in": [job.id for job in starting]}, "holder": holder}
        try:
            some_known = await mongo.insert_absent(self._rows, rows)
        except PyMongoError:
            # Some may have been stored, and would sit out a lease that nobody works under.
            await self._rows.update_many(ours, {"$set": {"attempt": 0, "due": now}, "$unset": {"holder": ""}})
            raise
        if some_known:
            # A known row can be our own, from a write that timed out and was repeated.
            return [_lease(row) for row in await self._rows.find(ours).to_list()]
        return [Lease(job.id, job.organisation_id, holder, 1, job.command) for job in starting]

    async def organisations_waiting(self) -> list[str]:
        return await self._rows.distinct("organisation_id", {"due": {"$lte": clock.now()}})

    async def count_waiting(self) -> int:
        return await self._rows.count_documents({"due": {"$lte": clock.now()}})

    async def claim(self, organisation_id: str, most: int) -> list[Lease]:
        now, holder = clock.now(), new_id("holder")
        due = {"due": {"$lte": now}, "organisation_id": organisation_id}
        rows = await self._rows.find(due, {"cap": 1}).sort("due").limit(most).to_list()
        lease = {"$set": {"holder": holder, "due": now + self._term}, "$inc": {"attempt": 1}}
        if chosen := [row["_id"] for row in rows if "cap" not in row]:
            await self._rows.update_many({"_id": {"$in": chosen}, **due}, lease)
        if capped := [row for row in rows if "cap" in row]:
            chosen += await slots.claim(self._rows, organisation_id, capped, now, lease, len(capped))
        ours = {"_id": {"$in": chosen}, "holder": holder}
        return [_lease(row) for row in await self._rows.find(ours).to_list()] if chosen else []

    async def renew(self, leases: Sequence[Lease]) -> list[Lease]:
        """Returns the leases that have been lost."""
        now = clock.now()
        held = {
            "_id": {"$in": [lease.job_id for lease in leases]},
            "holder": {"$in": list({lease.holder for lease in leases})},
            "due": {"$gt": now},
        }
        renewed = await self._rows.update_many(held, {"$max": {"due": now + self._term}})
        if renewed.matched_count == len(leases):
            return []
        kept = {(row["_id"], row["holder"]) for row in await self._rows.find(held, {"holder": 1}).to_list()}
        return [lease for lease in leases if (lease.job_id, lease.holder) not in kept]

    async def end_all_leases(self) -> None:
        """Only for a process that knows itself to be the only worker."""
        now = clock.now()
        await self._rows.update_many({"due": {"$gt": now}}, {"$set": {"due": now}})

    async def save_progress(self, lease: Lease, progress: bytes) -> None:
        await self._write(lease, {"$set": {"progress": progress}})

    async def save_reply(self, lease: Lease, reply: Record) -> None:
        stored = {
            "topic": reply.topic,
            "key": reply.key,
            "value": reply.value,
            "headers": dict(reply.headers),
        }
        await self._write(lease, {"$set": {"reply": stored}, "$unset": {"progress": ""}})

    async def give_back(self, lease: Lease, *, crashed: bool) -> None:
        """A job that was only handed back keeps its attempt."""
        due = clock.now() + timedelta(seconds=lease.attempt * 0.5 if crashed else 0)
        attempt = lease.attempt if crashed else lease.attempt - 1
        await self._writer.submit((lease, {"$set": {"due": due, "attempt": attempt}, "$unset": {"holder": ""}}))

    async def mark_done(self, leases: Sequence[Lease]) -> None:
        """Needs no lease: the reply is out, and a successor could only send the same again."""
        await self._close({"_id": {"$in": [lease.job_id for lease in leases]}})

    async def drop(self, organisation_id: str, ids: Row) -> None:
        """Ends the jobs whose ids match, without a reply. Their holders lose their leases."""
        await self._close({"_id": ids, "organisation_id": organisation_id, **_UNDONE})

    async def _close(self, jobs: Row) -> None:
        await self._rows.update_many(
            jobs,
            {
                "$set": {"expires_at": clock.now() + RETENTION},
                "$unset": dict.fromkeys(("due", "holder", "command", "progress", "reply", "slot"), ""),
            },
        )

    async def _write(self, lease: Lease, change: Row) -> None:
        if not await self._writer.submit((lease, change)):
            raise LeaseLost(lease.job_id)

    async def _write_all(self, changes: list[tuple[Lease, Row]]) -> list[bool]:
        now, stamp = clock.now(), new_id("write")
        updates = [
            UpdateOne(
                {"_id": lease.job_id, "holder": lease.holder, "due": {"$gt": now}},
                {**change, "$set": {**change["$set"], "write": stamp}},
            )
            for lease, change in changes
        ]
        written = await mongo.through_outages(lambda: self._rows.bulk_write(updates, ordered=False))
        if written.matched_count == len(changes):
            return [True] * len(changes)
        # A bulk write says only how many matched. The stamp says which.
        rows = await mongo.find_each(self._rows, [lease.job_id for lease, _ in changes], {"write": 1, "holder": 1})
        return [
            row is not None and row.get("write") == stamp and row.get("holder") == lease.holder
            for row, (lease, _) in zip(rows, changes, strict=True)
        ]


def _lease(row: Row) -> Lease:
    reply = Record(**row["reply"]) if "reply" in row else None
    return Lease(
        row["_id"],
        row["organisation_id"],
        row["holder"],
        row["attempt"],
        row["command"],
        row.get("progress"),
        reply,
    )
