from datetime import timedelta
from itertools import pairwise

from greenroom_common import clock
from greenroom_common.egress.client import Egress
from greenroom_common.settings import Settings
from greenroom_orchestrator.webhooks import posting, schedule
from greenroom_orchestrator.webhooks.queue import Claimed
from greenroom_orchestrator.webhooks.signing import new_secret
from tests.support import Gate
from tests.webhooks.receiving import FINISHED


async def attempt(url, allowed=("127.0.0.1",)):
    egress = Egress(Settings(allowed_addresses=list(allowed), local_key=None))
    claimed = Claimed("msg_1", "org", "run.3", FINISHED, b"{}", 1, clock.now() + schedule.PATIENCE, "holder")
    try:
        return await posting.attempt(egress, url, new_secret(), claimed)
    finally:
        await egress.close()


async def test_a_deployment_delivers_to_no_private_address_that_the_operator_has_not_allowed(receiver):
    refused = await attempt(receiver.url, allowed=[])

    assert (refused.status, receiver.arrived) == ("retrying", [])
    assert "GREENROOM_ALLOWED_ADDRESSES" in refused.detail
    assert (await attempt(receiver.url)).status == "delivered"


async def test_an_attempt_ends_at_its_deadline(receiver, monkeypatch):
    receiver.gate = Gate()
    monkeypatch.setattr(schedule, "ATTEMPT_SECONDS", 0.05)

    assert "did not answer" in (await attempt(receiver.url)).detail


def test_pauses_grow_from_seconds_to_hours_and_end_within_a_day():
    times = [clock.now()]
    while due := schedule.next_attempt(len(times), times[-1], times[0] + schedule.PATIENCE):
        times.append(due)

    pauses = [later - earlier for earlier, later in pairwise(times)]
    assert pauses == sorted(pauses)
    assert (len(times), pauses[0], pauses[-1]) == (13, timedelta(seconds=5), timedelta(hours=4))
