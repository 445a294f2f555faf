"""Removing an organisation's rows, without reading anyone else's.

So a collection either has ids that begin with the organisation's, or an index that begins with `organisation_id`.
"""

from greenroom_common.storage import mongo
from greenroom_common.storage.mongo import Collection, Database

_SHARED = {"documents", "secrets", "meter"}


async def remove_rows(database: Database, service: str, organisation_id: str, *, spared_id: str = "") -> None:
    """From the service's own collections, and from the shared stores, where its late work may have written."""
    for name in await database.list_collection_names():
        if name.partition(".")[0] in {service, *_SHARED}:
            rows, others = database[name], {"$ne": spared_id}
            if await _is_indexed_by_organisation(rows):
                await rows.delete_many({"organisation_id": organisation_id, "_id": others})
            else:
                await rows.delete_one({"_id": organisation_id, "organisation_id": organisation_id})
                await rows.delete_many({"_id": mongo.under(organisation_id) | others})


async def _is_indexed_by_organisation(rows: Collection) -> bool:
    indexes = (await rows.index_information()).values()
    return any(each["key"][0][0] == "organisation_id" and "partialFilterExpression" not in each for each in indexes)
