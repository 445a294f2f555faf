import asyncio
from decimal import Decimal

import pytest

from greenroom import Allowances
from greenroom_common.api.outcomes import Usage
from greenroom_common.meter.charges import Charge, Payer
from greenroom_common.meter.ledger import Ledger, money, this_month
from greenroom_common.meter.messages import MessageCounts
from tests.common.conftest import database

__all__ = ["database"]


def charge(case):
    usage = Usage(calls=1, cost=Decimal("0.5"))
    return Charge(Payer("org", "agent", "run"), f"run/{case}/agent", "agent", "model", usage, against_a_limit=True)


async def test_a_case_shows_the_charge_that_a_stop_cut_short(database):
    ledger = Ledger(database)
    earlier = ledger.record(charge(0))
    await asyncio.sleep(0)
    stopped = ledger.record(charge(1))
    await asyncio.sleep(0)
    stopped.cancel()

    assert await ledger.spent_on("org", "run/1", "agent") == charge(1).usage
    await earlier


async def test_a_successor_counts_the_charge_that_a_crash_kept_from_the_total(database, monkeypatch):
    async def crash(_):
        raise RuntimeError

    crashing, successor = Ledger(database), Ledger(database)
    monkeypatch.setattr(crashing, "_count", crash)
    with pytest.raises(RuntimeError):
        await crashing.record(charge(0))

    for _ in range(2):
        await successor.spent_on("org", "run/0", "agent")

    total = await successor.totals.find_one({"_id": f"org/{this_month()}"})
    assert money(total["spent"]) == Decimal("0.5")


async def test_a_stale_holder_cannot_reserve_a_reply_that_its_successor_has_given(database):
    counts, payer, allowances = MessageCounts(Ledger(database)), Payer("org", "agent", "run"), Allowances(messages=5)
    await counts.release(payer, "reply", await counts.reserve(payer, "reply", allowances), refund=False)

    await counts.reserve(payer, "reply", allowances)  # the ledger is empty, as it was when that holder read it

    assert await counts.left("org", "agent", allowances) == 4
