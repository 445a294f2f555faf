"""One row for each call, and running totals where there is a limit to hold them against.

A row and a total cannot be written together. So rows go in marked as uncounted, with their batch's stamp;
the total takes each stamp once; and whoever finds the mark later finishes the job.
"""

from collections import defaultdict
from collections.abc import Awaitable
from datetime import timedelta
from decimal import Decimal
from functools import lru_cache

from bson import Decimal128
from pymongo import UpdateOne

from greenroom_common import clock
from greenroom_common.api.budgets import UsageLine
from greenroom_common.api.outcomes import NO_USAGE, Usage
from greenroom_common.batching import Batcher
from greenroom_common.ids import new_id
from greenroom_common.meter.charges import Charge
from greenroom_common.storage import mongo
from greenroom_common.storage.mongo import Database, Row

FORMAT = 1
REMEMBERED_STAMPS = 500
# A younger batch may be only partly written, and its stamp would be taken for that part alone.
LONGEST_WRITE = timedelta(minutes=2)
TOTAL_LIFE = timedelta(days=100)
_SUMS = {name: {"$sum": f"${name}"} for name in ("calls", "input_tokens", "output_tokens", "cost")}
# Slow to make, and most costs recur.
_stored = lru_cache(maxsize=1024)(Decimal128)


def this_month() -> str:
    return f"{clock.now():%Y-%m}"


class Ledger:
    def __init__(self, database: Database) -> None:
        self._rows = database["meter.ledger"]
        self.totals = database["meter.totals"]
        self._writer: Batcher[Charge | None, Usage] = Batcher(self._flush)

    async def prepare(self) -> None:
        await self._rows.create_index([("organisation_id", 1), ("month", 1)])
        await self._rows.create_index("uncounted", sparse=True)
        await mongo.expire_rows(self.totals)
        left_behind = {"uncounted": {"$exists": True}, "at": {"$lt": clock.now() - LONGEST_WRITE}}
        for stamp in await self._rows.distinct("uncounted", left_behind):
            await self._count(stamp)

    def record(self, charge: Charge) -> Awaitable[Usage]:
        """The write begins at once. It gives what is on record for this key, which is the first charge."""
        return self._writer.submit(charge)

    async def has(self, organisation_id: str, key: str) -> bool:
        return await self._rows.find_one({"_id": f"{organisation_id}/{key}"}, {"_id": 1}) is not None

    async def spent_on(self, organisation_id: str, folder: str, *purposes: str) -> Usage:
        """For work that a stop or a crash cut short, perhaps in the middle of a charge."""
        await self._writer.submit(None)  # behind any charge whose caller has stopped waiting
        query = {"_id": mongo.under(f"{organisation_id}/{folder}"), "purpose": {"$in": purposes}}

        async def settle() -> Usage:
            rows = await self._rows.find(query).to_list()
            await self._count_all(rows)
            return sum(map(_usage, rows), NO_USAGE)

        return await mongo.through_outages(settle)

    async def lines(self, organisation_id: str, month: str, *, settled: bool = False) -> list[UsageLine]:
        """`settled` leaves out the rows that are still on their way into a total."""
        only = {"uncounted": {"$exists": False}} if settled else {}
        by = {name: f"${name}" for name in ("agent_id", "purpose", "item")}
        grouped = {"_id": by, **_SUMS, "credits": {"$sum": {"$cond": ["$credits", "$cost", 0]}}}
        stages: list[Row] = [
            {"$match": {"organisation_id": organisation_id, "month": month, **only}},
            {"$group": grouped},
            {"$sort": {"_id": 1}},
        ]
        return [
            UsageLine(**row["_id"], usage=_usage(row), credits=money(row["credits"]))
            async for row in self._rows.aggregate(stages)
        ]

    async def _flush(self, batch: list[Charge | None]) -> list[Usage]:
        charges = [charge for charge in batch if charge]
        recorded = iter(await mongo.through_outages(lambda: self._write(charges)))
        return [next(recorded) if charge else NO_USAGE for charge in batch]

    async def _write(self, charges: list[Charge]) -> list[Usage]:
        stamp, when = new_id("batch"), {"month": this_month(), "at": clock.now()}
        rows = [_row(charge, when, stamp) for charge in charges]
        repeats = sorted(await mongo.insert_absent(self._rows, rows))
        if repeats:
            for position, first in zip(
                repeats, await mongo.find_each(self._rows, [rows[n]["_id"] for n in repeats]), strict=True
            ):
                rows[position] = first or rows[position]
        await self._count_all(rows)
        return [_usage(rows[n]) if n in repeats else charge.usage for n, charge in enumerate(charges)]

    async def _count_all(self, rows: list[Row]) -> None:
        for unfinished in {row["uncounted"] for row in rows if "uncounted" in row}:
            await self._count(unfinished)

    async def _count(self, stamp: str) -> None:
        added: defaultdict[tuple[str, str], Decimal] = defaultdict(Decimal)
        async for row in self._rows.find({"uncounted": stamp}):
            for total in row["totals"]:
                added[row["organisation_id"], total] += money(row["cost"])
        writes = [
            UpdateOne(
                {"_id": f"{organisation_id}/{total}", "stamps": {"$ne": stamp}},
                {
                    "$inc": {"spent": Decimal128(cost)},
                    "$push": {"stamps": {"$each": [stamp], "$slice": -REMEMBERED_STAMPS}},
                    "$set": {"organisation_id": organisation_id, "expires_at": clock.now() + TOTAL_LIFE},
                },
                upsert=True,
            )
            for (organisation_id, total), cost in added.items()
        ]
        await mongo.upsert_all(self.totals, writes)
        await self._rows.update_many({"uncounted": stamp}, {"$unset": {"uncounted": ""}})


def money(stored: Decimal128 | int) -> Decimal:
    return stored.to_decimal() if isinstance(stored, Decimal128) else Decimal(stored)


def _usage(row: Row) -> Usage:
    return Usage(
        calls=row["calls"],
        input_tokens=row["input_tokens"],
        output_tokens=row["output_tokens"],
        cost=money(row["cost"]),
    )


def _row(charge: Charge, when: Row, stamp: str) -> Row:
    payer, usage = charge.payer, charge.usage
    credits = payer.takes_credits(charge.purpose)
    row = {
        "_id": f"{payer.organisation_id}/{charge.key}",
        "format": FORMAT,
        "organisation_id": payer.organisation_id,
        "agent_id": payer.agent_id,
        **when,
        "purpose": charge.purpose,
        "item": charge.item,
        "credits": credits,
        **vars(usage),
        "cost": _stored(usage.cost),
    }
    if charge.against_a_limit:
        row["uncounted"] = stamp
        row["totals"] = [*([when["month"]] if credits else []), *([payer.owner] if payer.ceiling is not None else [])]
    return row
