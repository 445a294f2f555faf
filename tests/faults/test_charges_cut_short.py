import asyncio
from contextlib import contextmanager
from decimal import Decimal

import pytest

from greenroom import Allowances
from greenroom_common.api.outcomes import Usage
from greenroom_common.meter.charges import Charge, Payer
from greenroom_common.meter.ledger import Ledger, money, this_month
from greenroom_common.meter.messages import MessageCounts
from tests.common.conftest import database
from tests.sandbox.acting import simulation
from tests.support import eventually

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


@contextmanager
def refusing_charges(stack, team, purpose):
    with stack.database() as database:
        refused = {"organisation_id": team.id, "purpose": purpose}
        database.command("collMod", "meter.ledger", validator={"$nor": [refused]})
        try:
            yield
        finally:
            database.command("collMod", "meter.ledger", validator={})


@pytest.mark.parametrize(
    ("purpose", "call"), [("customer", "customer"), ("agent", "agent"), ("message", "agent"), ("judge", "verdicts")]
)
def test_a_step_is_not_saved_until_its_charge_is_on_record(local_stack, local_team, purpose, call):
    agent = local_team.agent(simulation(first_message=None, max_turns=2))
    with refusing_charges(local_stack, local_team, purpose):
        run = local_team.start(agent)
        eventually(lambda: len(local_team.model.calls(call)) > 1)
    [result] = local_team.finish(run)

    first, again, *_ = local_team.model.calls(call)
    assert (result.outcome, again.body) == ("passed", first.body)
    charged = {line.purpose: line.usage.calls for line in local_team.client.usage().lines}
    assert charged == {"customer": 2, "agent": 2, "message": 2, "judge": 1}


async def test_a_stale_holder_cannot_reserve_a_reply_that_its_successor_has_given(database):
    counts, payer, allowances = MessageCounts(Ledger(database)), Payer("org", "agent", "run"), Allowances(messages=5)
    await counts.release(payer, "reply", await counts.reserve(payer, "reply", allowances), refund=False)

    await counts.reserve(payer, "reply", allowances)  # the ledger is empty, as it was when that holder read it

    assert await counts.left("org", "agent", allowances) == 4
