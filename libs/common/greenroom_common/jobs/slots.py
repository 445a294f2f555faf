"""An organisation's cap on jobs in hand, across all replicas.

A capped job is claimed together with a numbered slot below its cap, and a unique index gives each slot to one job.
The job keeps it until it is done, so a successor inherits it and a crash leaks none.
"""

from collections.abc import Sequence
from datetime import datetime
from itertools import count

from pymongo import UpdateOne

from greenroom_common.storage import mongo
from greenroom_common.storage.mongo import Collection, Row

_SEATED = {"slot": {"$exists": True}}


async def prepare(jobs: Collection) -> None:
    await jobs.create_index([("organisation_id", 1), ("slot", 1)], unique=True, partialFilterExpression=_SEATED)


async def claim(
    jobs: Collection, organisation_id: str, waiting: Sequence[Row], now: datetime, lease: Row, most: int
) -> list[str]:
    """Applies `lease` to as many as have a slot or can get one, and returns their ids. A rival may win some."""
    seated = await jobs.find({"organisation_id": organisation_id, **_SEATED}, {"slot": 1, "due": 1}).to_list()
    # Those whose holders have died come first, wherever they stand in the queue: they may hold every slot.
    slots = {row["_id"]: row["slot"] for row in seated if row["due"] <= now}
    taken, known = {row["slot"] for row in seated}, {row["_id"] for row in seated}
    free = (slot for slot in count() if slot not in taken)
    lowest = next(free)
    for row in waiting:
        if row["_id"] not in known and lowest < row["cap"]:
            slots[row["_id"]], lowest = lowest, next(free)
    chosen = list(slots)[:most]
    writes = [
        UpdateOne({"_id": each, "due": {"$lte": now}}, {**lease, "$set": {**lease["$set"], "slot": slots[each]}})
        for each in chosen
    ]
    if writes:
        await mongo.ignoring_duplicates(jobs.bulk_write(writes, ordered=False))
    return chosen
