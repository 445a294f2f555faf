"""The only module that names the MongoDB driver."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from typing import Any

from motor.motor_asyncio import (  # noqa: TID251
    AsyncIOMotorClient,
    AsyncIOMotorCollection,
    AsyncIOMotorDatabase,
)
from pymongo.errors import (
    BulkWriteError,
    ConnectionFailure,
    ExecutionTimeout,
    OperationFailure,
    PyMongoError,
    WriteConcernError,
)

type Row = dict[str, Any]
type Database = AsyncIOMotorDatabase[Row]
type Collection = AsyncIOMotorCollection[Row]

DUPLICATE_KEY = 11000
# InterruptedAtShutdown, InterruptedDueToReplStateChange, ShutdownInProgress, PrimarySteppedDown
_FAILOVER_CODES = {11600, 11602, 91, 189}
OUTAGE_SECONDS = 30


def connect(url: str, name: str) -> Database:
    client: AsyncIOMotorClient[Row] = AsyncIOMotorClient(
        url,
        w="majority",
        journal=True,
        readConcernLevel="majority",
        tz_aware=True,
        serverSelectionTimeoutMS=10_000,
        socketTimeoutMS=60_000,
        appname="greenroom",
    )
    return client[name]


def is_outage(error: BaseException | None) -> bool:
    """Whether trying again later can help. A write that failed this way may still have happened."""
    if isinstance(error, BulkWriteError):
        codes = {refusal["code"] for refusal in error.details["writeErrors"]}
        return bool(error.details["writeConcernErrors"] or codes & _FAILOVER_CODES)
    if isinstance(error, ConnectionFailure | WriteConcernError | ExecutionTimeout):
        return True
    return isinstance(error, OperationFailure) and error.code in _FAILOVER_CODES


async def through_outages[Done](operation: Callable[[], Awaitable[Done]]) -> Done:
    """Repeats an idempotent operation across a failover, so that a paid-for answer is not thrown away."""
    loop = asyncio.get_running_loop()
    give_up = loop.time() + OUTAGE_SECONDS
    while True:
        try:
            return await operation()
        except PyMongoError as error:
            if not is_outage(error) or loop.time() > give_up:
                raise
        await asyncio.sleep(0.2)


async def ignoring_duplicates(write: Awaitable[object]) -> set[int]:
    """Runs an unordered bulk write, and returns the positions that a unique index refused."""
    try:
        await write
    except BulkWriteError as error:
        refusals = error.details["writeErrors"]
        if error.details["writeConcernErrors"] or any(each["code"] != DUPLICATE_KEY for each in refusals):
            raise
        return {refusal["index"] for refusal in refusals}
    return set()


async def insert_absent(collection: Collection, rows: Sequence[Row]) -> set[int]:
    """Returns the positions of the rows that were there already."""
    if not rows:
        return set()
    return await through_outages(lambda: ignoring_duplicates(collection.insert_many(rows, ordered=False)))


async def find_each(collection: Collection, ids: Sequence[str], fields: Row | None = None) -> list[Row | None]:
    """The row for each id, in the order asked."""
    query = {"_id": {"$in": list(set(ids))}}
    rows = await through_outages(lambda: collection.find(query, fields, batch_size=len(ids) + 1).to_list())
    by_id = {row["_id"]: row for row in rows}
    return [by_id.get(each) for each in ids]


def under(folder: str) -> Row:
    """Matches the ids that begin with `folder/`, as a range of the id index."""
    return {"$gt": f"{folder}/", "$lt": f"{folder}0"}


async def expire_rows(collection: Collection) -> None:
    await collection.create_index("expires_at", expireAfterSeconds=0, sparse=True)


def expiry(at: object) -> Row:
    return {"expires_at": at} if at else {}


def before(time_field: str, id_field: str, position: tuple[object, str] | None) -> Row:
    """For a list that is newest first: what follows this time and id."""
    if position is None:
        return {}
    time, row_id = position
    return {time_field: {"$lte": time}, "$or": [{time_field: {"$lt": time}}, {id_field: {"$lt": row_id}}]}


async def upsert_all(collection: Collection, writes: Sequence[Any]) -> None:
    """For upserts whose filter may rule the stored row out: the insert then meets the unique id, and is dropped."""
    if writes and (refused := await ignoring_duplicates(collection.bulk_write(writes, ordered=False))):
        # Two replicas may both have tried to insert the row, and the other have won.
        await ignoring_duplicates(collection.bulk_write([writes[n] for n in refused], ordered=False))
