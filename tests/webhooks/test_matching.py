import secrets
from datetime import timedelta
from types import SimpleNamespace

import pytest

from greenroom_common import clock
from greenroom_common.api.webhooks import NewWebhook
from greenroom_common.requests.webhooks import CreateWebhook
from greenroom_common.settings import Settings
from greenroom_common.storage import mongo
from greenroom_common.storage.secrets import SecretStore
from greenroom_orchestrator.webhooks.matching import Matcher
from greenroom_orchestrator.webhooks.queue import DeliveryQueue
from greenroom_orchestrator.webhooks.registry import Registry
from tests.stacks import SECRET_KEY
from tests.support import replay


class CountingRegistry(Registry):
    reads = 0

    async def of(self, organisation_ids):
        self.reads += 1
        return await super().of(organisation_ids)


@pytest.fixture
async def parts(mongo_url):
    """With no sender, so nothing is ever posted."""
    database = mongo.connect(mongo_url, f"test-{secrets.token_hex(4)}")
    queue = DeliveryQueue(database)
    registry = CountingRegistry(database, SecretStore(database, Settings(secret_keys=[SECRET_KEY])), queue)
    yield registry, queue, Matcher(registry, queue, lambda: None)
    database.client.close()


def events_of_a_run(team):
    return list(team.client.watch(team.start(team.agent(replay()), settings={"repeats": 3})))


async def test_without_a_webhook_a_run_costs_two_reads_and_no_write(parts, local_team):
    registry, queue, matcher = parts
    for event in events_of_a_run(local_team):
        await matcher.on_events([event])

    assert (registry.reads, await queue.webhooks_waiting()) == (2, [])


async def test_neither_a_repeat_nor_an_event_older_than_the_webhook_makes_a_delivery(parts, local_team, receiver):
    registry, queue, matcher = parts
    older = events_of_a_run(local_team)
    new = NewWebhook(url=receiver.url)
    await registry.create(CreateWebhook(organisation_id=local_team.id, webhook_id="w", new=new))
    events = events_of_a_run(local_team)

    await matcher.on_events(older + events)
    claimed = await queue.claim("w", 100)
    await queue.settle([(each, None) for each in claimed])
    await matcher.on_events(events)

    assert sorted(each.event_id for each in claimed) == [each.id for each in events]
    assert await queue.webhooks_waiting() == []


async def test_a_replay_from_before_the_queues_memory_makes_no_delivery(parts, local_team, receiver, monkeypatch):
    registry, queue, matcher = parts
    await registry.create(
        CreateWebhook(organisation_id=local_team.id, webhook_id="w", new=NewWebhook(url=receiver.url))
    )
    events, later = events_of_a_run(local_team), clock.now() + timedelta(days=8)
    monkeypatch.setattr("greenroom_orchestrator.webhooks.matching.clock", SimpleNamespace(now=lambda: later))

    await matcher.on_events(events)

    assert await queue.webhooks_waiting() == []
