"""API keys. Only a key's hash is kept."""

import hashlib
import secrets

from greenroom_common import clock
from greenroom_common.api.access import CreatedKey, Key, NewKey
from greenroom_common.api.paging import Page, Paging
from greenroom_common.api.problems import Conflict, Invalid, NotFound, Unauthenticated
from greenroom_common.batching import Batcher
from greenroom_common.ids import new_id
from greenroom_common.storage import mongo
from greenroom_common.storage.mongo import Database, Row
from greenroom_gateway.domain.access import Caller, require_may_manage
from greenroom_gateway.listing import newest_first
from greenroom_gateway.owners import KEYS, Owners

FORMAT = 1


def hashed(key: str) -> str:
    """A key is 256 random bits, so a fast hash is enough."""
    return hashlib.sha256(key.encode()).hexdigest()


class Keys:
    def __init__(self, database: Database, owners: Owners) -> None:
        self._rows, self._owners = database[KEYS], owners
        self._reader: Batcher[str, Row | None] = Batcher(lambda hashes: mongo.find_each(self._rows, hashes))
        self._local: str | None = None

    async def prepare(self) -> None:
        await self._rows.create_index([("organisation_id", 1), ("id", 1)], unique=True)
        await self._rows.create_index([("organisation_id", 1), ("created_at", -1), ("id", -1)])

    async def holder(self, secret: str) -> tuple[str, Key]:
        """The organisation and the key, if it is valid now."""
        row = await self._reader.submit(hashed(secret))
        if row is None:
            raise Unauthenticated("This API key is not known.")
        key = Key.model_validate(row, extra="ignore")
        if key.revoked_at:
            raise Unauthenticated("This API key has been revoked.")
        if key.expires_at and key.expires_at <= clock.now():
            raise Unauthenticated("This API key has expired.")
        return row["organisation_id"], key

    async def create(self, organisation_id: str, key_id: str, new: NewKey) -> CreatedKey:
        if new.expires_at and new.expires_at <= clock.now():
            raise Invalid.field("expires_at", "Must be in the future")
        secret = f"grk_{secrets.token_urlsafe(32)}"
        key = await self._insert(organisation_id, key_id, new, secret)
        if key is None:
            raise Conflict(
                f"This Idempotency-Key has made {key_id}, which is shown only once. Revoke it if it is lost."
            )
        return CreatedKey(**dict(key), key=secret)

    async def create_for_owner(self, organisation_id: str) -> CreatedKey:
        return await self.create(organisation_id, new_id("key"), NewKey(name="Owner", role="owner"))

    async def admit_local(self, organisation_id: str, secret: str) -> None:
        self._local = hashed(secret)
        await self._insert(organisation_id, new_id("key"), NewKey(name="Local", role="owner"), secret)

    async def page(self, organisation_id: str, paging: Paging) -> Page[Key]:
        return await newest_first(Key, self._rows, {"organisation_id": organisation_id}, paging)

    async def revoke(self, caller: Caller, key_id: str) -> None:
        row = await self._rows.find_one({"organisation_id": caller.organisation_id, "id": key_id})
        if row is None:
            raise NotFound("There is no such key.")
        require_may_manage(caller, row["role"])
        if row["_id"] == self._local:
            raise Conflict("The command line reaches this stack with this key, so it cannot be revoked.")
        async with self._owners.giving_up(self._rows, row):
            await self._rows.update_one({"_id": row["_id"], "revoked_at": None}, {"$set": {"revoked_at": clock.now()}})

    async def _insert(self, organisation_id: str, key_id: str, new: NewKey, secret: str) -> Key | None:
        """None if another key has this id."""
        key = Key(id=key_id, created_at=clock.now(), **dict(new))
        row = {"_id": hashed(secret), "format": FORMAT, "organisation_id": organisation_id, **dict(key)}
        # An insert that was repeated across a failover meets its own row.
        if await mongo.insert_absent(self._rows, [row]) and not await self._reader.submit(hashed(secret)):
            return None
        return key
