"""An organisation always keeps a way in for an owner."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from greenroom_common.api.problems import Conflict
from greenroom_common.ids import new_id
from greenroom_common.storage.mongo import Collection, Database, Row

KEYS, MEMBERS = "gateway.keys", "gateway.members"
_LASTING = {"role": "owner", "expires_at": None, "revoked_at": None}


class Owners:
    def __init__(self, database: Database, *, members_can_sign_in: bool) -> None:
        self._ways_in = [database[KEYS], *([database[MEMBERS]] if members_can_sign_in else [])]

    @asynccontextmanager
    async def giving_up(self, collection: Collection, row: Row) -> AsyncIterator[None]:
        """Goes around a write that takes this key's or member's role away.

        The row is marked before the others are counted, so of two owners who remove each other
        at once, at least one is refused. A mark left by a crash errs on the side of refusing.
        """
        if any(row.get(field) != value for field, value in _LASTING.items()):
            yield
            return
        mark = new_id("mark")
        await collection.update_one({"_id": row["_id"]}, {"$push": {"leaving": mark}})
        try:
            staying = {"organisation_id": row["organisation_id"], "leaving.0": {"$exists": False}, **_LASTING}
            if not any([await each.find_one(staying) for each in self._ways_in]):
                raise Conflict("This is the last owner. First make another, or an owner's key that does not expire.")
            yield
        finally:
            await collection.update_one({"_id": row["_id"]}, {"$pull": {"leaving": mark}})
