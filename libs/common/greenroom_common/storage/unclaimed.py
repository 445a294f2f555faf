"""Folders of frozen inputs that no run has taken over yet. One whose start was cut off would stay for ever."""

from datetime import timedelta

from greenroom_common import clock
from greenroom_common.storage import mongo
from greenroom_common.storage.mongo import Database

# Longer than any request can take.
PATIENCE = timedelta(hours=1)


class UnclaimedFolders:
    def __init__(self, database: Database) -> None:
        self._rows = database["documents.unclaimed"]

    async def prepare(self) -> None:
        await self._rows.create_index("due")

    async def note(self, organisation_id: str, folder: str) -> None:
        """Call before the folder's first document is stored."""
        row = {"_id": f"{organisation_id}/{folder}", "organisation_id": organisation_id, "folder": folder}
        await mongo.insert_absent(self._rows, [{**row, "due": clock.now() + PATIENCE}])

    async def forget(self, organisation_id: str, folder: str) -> None:
        await mongo.through_outages(lambda: self._rows.delete_one({"_id": f"{organisation_id}/{folder}"}))

    async def overdue(self) -> list[tuple[str, str]]:
        rows = await self._rows.find({"due": {"$lte": clock.now()}}).limit(100).to_list()
        return [(row["organisation_id"], row["folder"]) for row in rows]
