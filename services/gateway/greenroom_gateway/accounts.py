"""Organisations."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from pymongo.errors import DuplicateKeyError

from greenroom_common import clock
from greenroom_common.api.organisations import ORGANISATION_ID, NewOrganisation, Organisation, OrganisationSettings
from greenroom_common.api.paging import Page, Paging
from greenroom_common.api.problems import Conflict, Invalid, NotFound, require_same_request
from greenroom_common.batching import Batcher
from greenroom_common.digests import digest
from greenroom_common.storage import mongo
from greenroom_common.storage.mongo import Database, Row
from greenroom_common.storage.organisations import remove_rows
from greenroom_gateway.listing import newest_first

FORMAT = 1
LOCAL_ORGANISATION = "org_local"
_TAKEN = "Another organisation has this external id."


class Accounts:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._rows, self._deletions = database["gateway.organisations"], database["gateway.deletions"]
        self._reader: Batcher[str, Row | None] = Batcher(lambda ids: mongo.find_each(self._rows, ids))

    async def prepare(self) -> None:
        await self._rows.create_index("external_id", unique=True, partialFilterExpression={"external_id": {"$gt": ""}})
        await self._rows.create_index([("created_at", -1), ("id", -1)])

    async def create_organisation(self, organisation_id: str, new: NewOrganisation) -> Organisation:
        """Returns the organisation that has this id: the new one, or one made earlier."""
        # An id follows from an idempotency key, and a later pass of the erasure would empty the new organisation.
        if await self._deletions.find_one({"_id": organisation_id}):
            raise Invalid.field("Idempotency-Key", "The organisation that this key created has been deleted")
        request_digest = digest(new.model_dump_json(exclude_defaults=True))
        row = {
            "_id": organisation_id,
            "id": organisation_id,
            "organisation_id": organisation_id,
            "request_digest": request_digest,
            "format": FORMAT,
            "created_at": clock.now(),
            **new.model_dump(mode="json"),
        }
        if await mongo.insert_absent(self._rows, [row]):
            first = await self._reader.submit(organisation_id)
            if first is None:
                raise Conflict(_TAKEN)
            require_same_request(first.get("request_digest", request_digest), request_digest)
        return await self.organisation(organisation_id)

    async def find(self, organisation_id: str) -> Organisation | None:
        return _read(await self._reader.submit(organisation_id))

    async def named(self, name: str) -> Organisation | None:
        """By its id or its external id. No external id has the form of an id, so a name has one meaning."""
        if ORGANISATION_ID.fullmatch(name):
            return await self.find(name)
        return _read(await self._rows.find_one({"external_id": name})) if name else None

    async def organisation(self, organisation_id: str) -> Organisation:
        if found := await self.find(organisation_id):
            return found
        raise NotFound(f"There is no organisation {organisation_id!r}.")

    async def page(self, paging: Paging) -> Page[Organisation]:
        return await newest_first(Organisation, self._rows, {}, paging)

    async def save_settings(self, organisation_id: str, settings: OrganisationSettings) -> None:
        await self.change(organisation_id, {"settings": settings.model_dump(mode="json")})

    async def change(self, organisation_id: str, fields: Row) -> Organisation:
        try:
            await self._rows.update_one({"_id": organisation_id}, {"$set": fields})
        except DuplicateKeyError:
            raise Conflict(_TAKEN) from None
        return await self.organisation(organisation_id)

    @asynccontextmanager
    async def deleting(self, organisation_id: str) -> AsyncIterator[None]:
        """Goes around the other services' erasure. Until that has succeeded, the deletion can be asked for again."""
        if organisation_id == LOCAL_ORGANISATION and await self.find(organisation_id):
            raise Conflict("The command line works in this organisation, so it cannot be deleted.")
        own = {"_id": organisation_id}
        if await self._deletions.find_one({**own, "finished_at": None}) is None:
            await self.organisation(organisation_id)
            await mongo.insert_absent(self._deletions, [own])
        # No credential is accepted without this row.
        await self._rows.delete_one(own)
        yield
        await remove_rows(self._database, "gateway", organisation_id)
        await self._deletions.update_one(own, {"$set": {"finished_at": clock.now()}})


def _read(row: Row | None) -> Organisation | None:
    return Organisation.model_validate(row, extra="ignore") if row else None
