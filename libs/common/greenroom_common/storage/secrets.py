"""An organisation's secrets: write-only, encrypted, and each bound to one origin."""

import os
from collections.abc import Sequence
from contextlib import suppress
from hashlib import sha256

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from pymongo import UpdateOne

from greenroom_common import clock
from greenroom_common.api.problems import NotFound, Unavailable
from greenroom_common.api.secrets import NewSecret, Rotation, Secret
from greenroom_common.batching import Batcher
from greenroom_common.digests import digest
from greenroom_common.settings import Settings
from greenroom_common.storage import mongo
from greenroom_common.storage.mongo import Database, Row

FORMAT = 1
ROTATION_BATCH = 500


class SecretStore:
    def __init__(self, database: Database, settings: Settings) -> None:
        self._rows = database["secrets"]
        keys = [key.get_secret_value() for key in settings.secret_keys]
        self._ciphers = {digest("key id", key)[:8]: AESGCM(sha256(key.encode()).digest()) for key in keys}
        self._reader: Batcher[str, Row | None] = Batcher(lambda ids: mongo.find_each(self._rows, ids))

    async def prepare(self) -> None:
        await self._rows.create_index("organisation_id")
        await self._rows.create_index("key_id")

    async def put(self, organisation_id: str, name: str, new: NewSecret) -> Secret:
        secret, row_id = (
            Secret(name=name, origin=new.origin, updated_at=clock.now()),
            _id(organisation_id, name, new.origin),
        )
        row = {"format": FORMAT, "organisation_id": organisation_id, **dict(secret), **self._seal(row_id, new.value)}
        await self._rows.replace_one({"_id": row_id}, row, upsert=True)
        return secret

    async def after(self, organisation_id: str, position: str, most: int) -> list[Secret]:
        span = {**mongo.under(organisation_id), "$gt": f"{organisation_id}/{position}"}
        rows = await self._rows.find({"_id": span}).sort("_id").limit(most).to_list()
        return [Secret.model_validate(row, extra="ignore") for row in rows]

    async def delete(self, organisation_id: str, name: str, origin: str) -> None:
        if not (await self._rows.delete_one({"_id": _id(organisation_id, name, origin)})).deleted_count:
            raise NotFound(f"There is no secret {name} for {origin}.")

    async def reveal(self, organisation_id: str, wanted: Sequence[tuple[str, str]]) -> dict[tuple[str, str], str]:
        """The values of those of these (name, origin) pairs that exist."""
        reads = [self._reader.submit(_id(organisation_id, *pair)) for pair in wanted]
        return {pair: self._open(row) for pair, read in zip(wanted, reads, strict=True) if (row := await read)}

    async def keep_signing_secret(self, organisation_id: str, owner: str, value: str) -> str:
        """Returns the first value that was kept for this owner."""
        row_id = _signing_id(organisation_id, owner)
        row = {"_id": row_id, "format": FORMAT, "organisation_id": organisation_id, "name": owner}
        if await mongo.insert_absent(self._rows, [row | self._seal(row_id, value)]):
            return await self.signing_secret(organisation_id, owner)
        return value

    async def signing_secret(self, organisation_id: str, owner: str) -> str:
        if row := await self._reader.submit(_signing_id(organisation_id, owner)):
            return self._open(row)
        raise Unavailable(f"The signing secret of {owner} has been deleted.")

    async def delete_signing_secret(self, organisation_id: str, owner: str) -> None:
        await self._rows.delete_one({"_id": _signing_id(organisation_id, owner)})

    async def rotate(self) -> Rotation:
        """Seals every secret under the first key. One that no key opens is left as it is."""
        stale = {"key_id": {"$ne": next(iter(self._ciphers))}}
        found, done = self._rows.find(stale), 0
        while rows := await found.to_list(ROTATION_BATCH):
            writes = []
            for row in rows:
                with suppress(Unavailable, InvalidTag):
                    # The nonce is in the filter, so that a value that was saved meanwhile is not overwritten.
                    same = {"_id": row["_id"], "nonce": row["nonce"]}
                    writes.append(UpdateOne(same, {"$set": self._seal(row["_id"], self._open(row))}))
            if writes:
                done += (await self._rows.bulk_write(writes, ordered=False)).modified_count
        return Rotation(reencrypted=done, remaining=await self._rows.count_documents(stale))

    def _seal(self, row_id: str, value: str) -> Row:
        """The row's id is authenticated too, so a value that is copied to another row does not open."""
        if not self._ciphers:
            raise Unavailable("No secret can be stored until the operator sets GREENROOM_SECRET_KEYS.")
        key_id, cipher = next(iter(self._ciphers.items()))
        nonce = os.urandom(12)
        return {"key_id": key_id, "nonce": nonce, "sealed": cipher.encrypt(nonce, value.encode(), row_id.encode())}

    def _open(self, row: Row) -> str:
        if row["key_id"] not in self._ciphers:
            raise Unavailable(f"The secret {row['name']} was encrypted with a key that GREENROOM_SECRET_KEYS lacks.")
        return self._ciphers[row["key_id"]].decrypt(row["nonce"], row["sealed"], row["_id"].encode()).decode()


def position_of(secret: Secret) -> str:
    return f"{secret.name} {secret.origin}"


def _id(organisation_id: str, name: str, origin: str) -> str:
    return f"{organisation_id}/{name} {origin}"


def _signing_id(organisation_id: str, owner: str) -> str:
    """Outside the organisation's range of ids, so that it is not listed and no agent can refer to it."""
    return f"signing/{organisation_id}/{owner}"
