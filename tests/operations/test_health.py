import asyncio
import secrets

import httpx2
import pytest
from pymongo.errors import AutoReconnect

from greenroom_common import web
from greenroom_common.bus.kafka import KafkaBus
from greenroom_common.bus.port import Backlog, Record
from greenroom_common.bus.topics import CASE_REPLIES
from greenroom_common.health import STUCK_SECONDS, Health
from greenroom_common.settings import Settings


def backlog(position=7, waiting=1, ours=True):
    return [Backlog("judge.judge-commands", 0, position, waiting, ours)]


class World:
    """What the checks find of MongoDB and Kafka."""

    async def command(self, _):
        if not self.mongo:
            raise AutoReconnect

    async def backlogs(self):
        return self.kafka


async def probes_after(*checks):
    world = World()
    health = Health(world, world)
    for number, (world.mongo, world.kafka) in enumerate(checks):
        await health.check(number * STUCK_SECONDS)
    transport = httpx2.ASGITransport(health.add_probes(web.application()))
    async with httpx2.AsyncClient(transport=transport, base_url="http://service") as client:
        return [(await client.get(path)).status_code for path in ("/healthz", "/readyz")]


async def test_lag_without_progress_fails_liveness():
    assert await probes_after((True, backlog()), (True, backlog(waiting=9))) == [503, 200]


@pytest.mark.parametrize("later", [backlog(position=8), backlog(waiting=0), backlog(ours=False), None])
async def test_progress_idleness_anothers_lag_and_a_kafka_outage_fail_no_probe(later):
    assert await probes_after((True, backlog()), (True, later)) == [200, 200]


async def test_a_mongodb_outage_fails_readiness_only():
    assert await probes_after((True, backlog()), (False, backlog())) == [200, 503]


@pytest.mark.parametrize("outage", [(False, backlog()), (True, None)])
async def test_time_in_an_outage_does_not_count_as_a_stall(outage):
    assert await probes_after((True, backlog()), outage, (True, backlog())) == [200, 200]


async def test_records_behind_a_handler_that_hangs_are_lag_until_it_goes_on(kafka_url):
    bus = KafkaBus(Settings(kafka_url=kafka_url, namespace=f"test-{secrets.token_hex(4)}", kafka_partitions=1))
    entered, release, record = asyncio.Event(), asyncio.Event(), Record(CASE_REPLIES.name, "key", b"1", {})

    async def hang(_):
        entered.set()
        await release.wait()

    bus.subscribe(CASE_REPLIES.name, "group", hang)
    try:
        await bus.start()
        await bus.publish([record])
        await entered.wait()
        await bus.publish([record] * 3)
        assert await bus.backlogs() == [Backlog("group.case-replies", 0, 1, 3, True)]
        release.set()
        while await bus.backlogs() != [Backlog("group.case-replies", 0, 4, 0, True)]:
            pass
    finally:
        release.set()
        await bus.close()
