"""Organisations and their API keys. Only a key's hash is kept."""

import hashlib
import hmac
import secrets

from greenroom_common import clock
from greenroom_common.api.organisations import NewOrganisation, Organisation, OrganisationSettings, Role
from greenroom_common.api.problems import NotFound, Unauthenticated, require_same_request
from greenroom_common.batching import Batcher
from greenroom_common.digests import digest
from greenroom_common.ids import new_id
from greenroom_common.settings import Settings
from greenroom_common.storage import mongo
from greenroom_common.storage.mongo import Database, Row
from greenroom_gateway.domain.access import OPERATOR, Caller

FORMAT = 1


def new_key() -> str:
    return f"grk_{secrets.token_urlsafe(32)}"


def _hash(key: str) -> str:
    """A key is 256 random bits, so a fast hash is enough."""
    return hashlib.sha256(key.encode()).hexdigest()


class Accounts:
    def __init__(self, database: Database, settings: Settings) -> None:
        self._organisations = database["gateway.organisations"]
        self._keys = database["gateway.keys"]
        self._operator = _hash(settings.operator_key.get_secret_value()) if settings.operator_key else ""
        self._key_reader: Batcher[str, Row | None] = Batcher(lambda hashes: mongo.find_each(self._keys, hashes))

    async def identify(self, key: str) -> Caller:
        hashed = _hash(key)
        if hmac.compare_digest(hashed, self._operator):
            return OPERATOR
        row = await self._key_reader.submit(hashed)
        if row is None:
            raise Unauthenticated("This API key is not known.")
        return Caller(row["id"], row["organisation_id"], row["role"])

    async def create_organisation(self, organisation_id: str, new: NewOrganisation) -> Organisation:
        """Returns the organisation that has this id: the new one, or one made earlier."""
        request_digest = digest(new.model_dump_json(exclude_defaults=True))
        row = {
            "_id": organisation_id,
            "request_digest": request_digest,
            "format": FORMAT,
            "created_at": clock.now(),
            **new.model_dump(mode="json"),
        }
        if await mongo.insert_absent(self._organisations, [row]):
            first = await self._organisations.find_one({"_id": organisation_id}) or {}
            require_same_request(first.get("request_digest", request_digest), request_digest)
        return await self.organisation(organisation_id)

    async def organisation(self, organisation_id: str) -> Organisation:
        row = await self._organisations.find_one({"_id": organisation_id})
        if row is None:
            raise NotFound(f"There is no organisation {organisation_id!r}.")
        return Organisation.model_validate({**row, "id": organisation_id}, extra="ignore")

    async def save_settings(self, organisation_id: str, settings: OrganisationSettings) -> None:
        await self._organisations.update_one(
            {"_id": organisation_id}, {"$set": {"settings": settings.model_dump(mode="json")}}
        )

    async def add_key(self, organisation_id: str, key: str, role: Role) -> None:
        row = {
            "_id": _hash(key),
            "format": FORMAT,
            "id": new_id("key"),
            "organisation_id": organisation_id,
            "role": role,
            "created_at": clock.now(),
        }
        await mongo.insert_absent(self._keys, [row])
