"""Removing an organisation's rows. This scans collections, as nothing else that a request asks for may."""

from greenroom_common.storage import mongo
from greenroom_common.storage.mongo import Database

_SHARED = {"documents", "secrets", "meter"}


async def remove_rows(database: Database, service: str, organisation_id: str, *, spared_id: str = "") -> None:
    """From the service's own collections, and from the shared stores, where its late work may have written."""
    for name in await database.list_collection_names():
        if name != "documents" and name.partition(".")[0] in {service, *_SHARED}:
            await database[name].delete_many({"organisation_id": organisation_id, "_id": {"$ne": spared_id}})
    await database["documents"].delete_many({"_id": mongo.under(organisation_id)})
