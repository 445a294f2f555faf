"""One row for each erasure that a service has taken on. `due` is when its next pass is, and absent after the last."""

from collections.abc import Sequence
from datetime import timedelta

from greenroom_common import clock
from greenroom_common.bus.topics import RETENTION
from greenroom_common.digests import digest
from greenroom_common.messages.erasures import Erasure
from greenroom_common.storage import mongo
from greenroom_common.storage.mongo import Database, Row

FORMAT = 1
# For what no lease bounds: a request that was under way, or a process that was paused.
LAST_PASS_AFTER = timedelta(hours=1)


class Tombstones:
    def __init__(self, database: Database, name: str, lease_seconds: float) -> None:
        self._rows = database[name]
        self._lease = timedelta(seconds=lease_seconds)

    async def prepare(self) -> None:
        await self._rows.create_index("due", sparse=True)
        await mongo.expire_rows(self._rows)

    async def add(self, erasure: Erasure) -> bool:
        """Returns whether it is new. The first pass is the caller's, and falls due if the caller dies."""
        row = {
            "_id": key_of(erasure),
            "format": FORMAT,
            "organisation_id": erasure.organisation_id,
            "erasure": erasure.model_dump_json(),
            "passes": 0,
            "due": clock.now() + self._lease,
        }
        return not await mongo.insert_absent(self._rows, [row])

    async def any_of(self, erasures: Sequence[Erasure]) -> bool:
        return any(await mongo.find_each(self._rows, [key_of(each) for each in erasures], {"_id": 1}))

    async def claim(self) -> tuple[Erasure, int] | None:
        """An erasure that is due, and how many passes it has had. A pass that fails falls due again."""
        now = clock.now()
        row = await self._rows.find_one_and_update(
            {"due": {"$lte": now}}, {"$set": {"due": now + self._lease}}, sort=[("due", 1)]
        )
        return (Erasure.model_validate_json(row["erasure"]), row["passes"]) if row else None

    async def record_pass(self, erasure: Erasure, passes: int) -> None:
        now, pauses = clock.now(), (self._lease, LAST_PASS_AFTER)
        change: Row = (
            {"$set": {"passes": passes, "due": now + pauses[passes - 1]}, "$unset": {"expires_at": ""}}
            if passes <= len(pauses)
            # It stays for as long as a message about its target can be delivered again.
            else {"$set": {"passes": passes, "expires_at": now + RETENTION}, "$unset": {"due": ""}}
        )
        await self._rows.update_one({"_id": key_of(erasure)}, change)


def key_of(erasure: Erasure) -> str:
    return f"{erasure.organisation_id}/{digest(erasure.target.model_dump_json())}"
