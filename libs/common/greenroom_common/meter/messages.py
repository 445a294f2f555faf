"""A message is reserved before a reply and refunded if none comes, so a limit is never exceeded."""

from collections import Counter
from collections.abc import Iterable

from greenroom_common import clock
from greenroom_common.api.budgets import Allowances, UsageLine
from greenroom_common.digests import digest
from greenroom_common.meter.charges import Payer
from greenroom_common.meter.ledger import TOTAL_LIFE, Ledger, this_month
from greenroom_common.storage import mongo
from greenroom_common.storage.mongo import Row

# A holder whose lease has passed may still reserve the reply that its successor has already given.
REMEMBERED_REPLIES = 500


class MessagesExhausted(Exception):
    pass


class MessageCounts:
    """One row holds an organisation's count and its agents', so one conditional write checks both limits."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._totals = ledger.totals

    async def reserve(self, payer: Payer, key: str, allowances: Allowances) -> str | None:
        """Returns the row that holds the reservation. Reserving a key again takes nothing more."""
        if await self._ledger.has(payer.organisation_id, key):
            return None
        row_id, own, hold = _row_id(payer.organisation_id), _field(payer.agent_id), digest(key)
        limits = {"used": allowances.messages, own: allowances.agent_messages.get(payer.agent_id)}
        room = {field: {"$not": {"$gte": limit}} for field, limit in limits.items() if limit is not None}
        taken = [{"holds": hold}, {"given": hold}]
        if 0 not in limits.values():
            await mongo.insert_absent(self._totals, [{"_id": row_id, **_kept(payer.organisation_id)}])
            change = {"$inc": {"used": 1, own: 1}, "$push": {"holds": hold}}
            await mongo.through_outages(lambda: self._totals.update_one({"_id": row_id, "$nor": taken, **room}, change))
        if await self._totals.find_one({"_id": row_id, "$or": taken}, {"_id": 1}) is None:
            raise MessagesExhausted("This month's messages have been used up.")
        return row_id

    async def release(self, payer: Payer, key: str, row_id: str | None = None, *, refund: bool) -> None:
        row_id = row_id or _row_id(payer.organisation_id)
        change: Row = {"$pull": {"holds": digest(key)}}
        if refund:
            change["$inc"] = {"used": -1, _field(payer.agent_id): -1}
        else:
            change["$push"] = {"given": {"$each": [digest(key)], "$slice": -REMEMBERED_REPLIES}}
        await mongo.through_outages(lambda: self._totals.update_one({"_id": row_id, "holds": digest(key)}, change))

    async def left(self, organisation_id: str, agent_id: str, allowances: Allowances) -> int | None:
        row = await self._totals.find_one({"_id": _row_id(organisation_id)}) or {}
        used = [(allowances.messages, "used"), (allowances.agent_messages.get(agent_id), _field(agent_id))]
        return min((max(0, limit - row.get(field, 0)) for limit, field in used if limit is not None), default=None)

    async def catch_up(self, organisation_id: str, lines: Iterable[UsageLine]) -> None:
        """Nothing is counted while there is no limit, so a new limit starts from the ledger."""
        used = Counter[str]()
        for line in lines:
            if line.purpose == "message":
                used.update({"used": line.usage.calls, _field(line.agent_id): line.usage.calls})
        change = {"$max": {"used": 0, **used}, "$set": _kept(organisation_id)}
        await self._totals.update_one({"_id": _row_id(organisation_id)}, change, upsert=True)


def _row_id(organisation_id: str) -> str:
    return f"{organisation_id}/{this_month()}/messages"


def _field(agent_id: str) -> str:
    return f"agent_{digest(agent_id)}"


def _kept(organisation_id: str) -> Row:
    return {"organisation_id": organisation_id, "expires_at": clock.now() + TOTAL_LIFE}
