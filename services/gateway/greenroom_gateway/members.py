"""The roles that an organisation gives to people who sign in with tokens."""

from contextlib import nullcontext

from pymongo.errors import DuplicateKeyError

from greenroom_common import clock
from greenroom_common.api.access import Member, NewMember
from greenroom_common.api.organisations import Role
from greenroom_common.api.paging import Page, Paging
from greenroom_common.api.problems import Conflict, NotFound
from greenroom_common.batching import Batcher
from greenroom_common.digests import digest
from greenroom_common.storage import mongo
from greenroom_common.storage.mongo import Database, Row
from greenroom_gateway.domain.access import Caller, require_may_manage, role_of_person
from greenroom_gateway.listing import newest_first
from greenroom_gateway.owners import MEMBERS, Owners

FORMAT = 1


def member_id(organisation_id: str, subject: str) -> str:
    return f"member_{digest(organisation_id, subject)}"


class Members:
    def __init__(self, database: Database, owners: Owners) -> None:
        self._rows, self._owners = database[MEMBERS], owners
        self._reader: Batcher[str, Row | None] = Batcher(lambda ids: mongo.find_each(self._rows, ids))

    async def prepare(self) -> None:
        await self._rows.create_index([("organisation_id", 1), ("created_at", -1), ("id", -1)])

    async def role(self, person_id: str, claimed: Role) -> Role:
        row = await self._reader.submit(person_id) or {}
        return role_of_person(claimed, row.get("role"), recorded_by_owner=row.get("by_owner", False))

    async def page(self, organisation_id: str, paging: Paging) -> Page[Member]:
        return await newest_first(Member, self._rows, {"organisation_id": organisation_id, "removed": False}, paging)

    async def save(self, caller: Caller, new: NewMember) -> Member:
        member = Member(id=member_id(caller.organisation_id, new.subject), updated_at=clock.now(), **dict(new))
        row = await self._reader.submit(member.id) or {"_id": member.id}
        await self._change(caller, row, {**dict(member), "removed": False})
        return member

    async def remove(self, caller: Caller, person_id: str) -> None:
        """A nameless row stays. Without it, the role that the person's token claims would hold again."""
        row = await self._rows.find_one({"_id": person_id, "organisation_id": caller.organisation_id, "removed": False})
        if row is None:
            raise NotFound("There is no such member.")
        await self._change(caller, row, {"role": "member", "removed": True, "subject": None, "name": None})

    async def _change(self, caller: Caller, row: Row, fields: Row) -> None:
        before = row.get("role")
        require_may_manage(caller, before, fields["role"])
        update = {
            "$set": fields,
            "$max": {"by_owner": caller.role == "owner"},
            "$setOnInsert": {"format": FORMAT, "organisation_id": caller.organisation_id, "created_at": clock.now()},
        }
        async with nullcontext() if fields["role"] == "owner" else self._owners.giving_up(self._rows, row):
            try:
                await self._rows.update_one({"_id": row["_id"], "role": before}, update, upsert=True)
            except DuplicateKeyError:
                raise Conflict("Someone else has just changed this member's role. Look again.") from None
