"""One suite for both buses."""

import asyncio
import secrets
from dataclasses import replace

import pytest
from aiokafka import AIOKafkaProducer
from pymongo.errors import AutoReconnect

from greenroom_common.bus.consuming import ATTEMPTS, CAUSE_HEADER, ORIGIN_HEADER, consume
from greenroom_common.bus.kafka import BATCH_RECORDS, KafkaBus
from greenroom_common.bus.memory import MemoryBus
from greenroom_common.bus.port import Record
from greenroom_common.bus.topics import CASE_HEADER, CASE_REPLIES, DEAD_LETTERS, RUN_EVENTS
from greenroom_common.messages.cases import CaseSkipped
from greenroom_common.settings import Settings
from tests.common.waiting import until

TOPIC = CASE_REPLIES.name


class Inbox(list):
    """A handler that keeps what it is given, once it has raised each of `failures`."""

    def __init__(self, *failures):
        self._failures = list(failures)

    async def __call__(self, batch):
        if self._failures:
            raise self._failures.pop()
        self.extend(batch)

    async def holds(self, count):
        await until(lambda: len(self) >= count)
        return self


def record(value, key="key", topic=TOPIC, headers=None):
    return Record(topic, key, str(value).encode(), headers or {})


def numbers(records):
    return [int(each.value) for each in records]


def reply(case):
    return CaseSkipped(organisation_id="org", run_id="run", case=case)


def inbox(bus, topic=TOPIC, group="group", failures=()):
    received = Inbox(*failures)
    bus.subscribe(topic, group, received)
    return received


@pytest.fixture
def settings(kafka_url):
    return Settings(kafka_url=kafka_url, namespace=f"test-{secrets.token_hex(4)}", kafka_partitions=2)


@pytest.fixture(params=["memory", "kafka"])
async def bus(request):
    own = MemoryBus() if request.param == "memory" else KafkaBus(request.getfixturevalue("settings"))
    yield own
    await own.close()


kafka_only = pytest.mark.parametrize("bus", ["kafka"], indirect=True)


async def test_each_group_gets_the_records_of_its_own_topic_with_their_keys_and_headers(bus):
    first, second, elsewhere = inbox(bus, group="first"), inbox(bus, group="second"), inbox(bus, RUN_EVENTS.name)
    sent = Record(TOPIC, "clé", b"\xff\x00", {"content-type": "image/png", "note": "crème"})
    await bus.start()

    await bus.publish([sent, record(2, topic=RUN_EVENTS.name), record(3, topic=DEAD_LETTERS.name)])

    for group in first, second:
        [received] = await group.holds(1)
        assert (received.topic, received.key, received.value) == (sent.topic, sent.key, sent.value)
        assert sent.headers.items() <= received.headers.items()
    assert numbers(await elsewhere.holds(1)) == [2]


async def test_records_with_one_key_arrive_in_order(bus):
    received, count = inbox(bus), 3 * BATCH_RECORDS
    sent = [record(n, key=f"key-{n % 5}") for n in range(count)]
    await bus.start()

    await bus.publish(sent[:10])
    await bus.publish(sent[10:])

    await received.holds(count)
    for key in range(5):
        assert numbers(each for each in received if each.key == f"key-{key}") == list(range(key, count, 5))


async def test_a_handler_that_fails_once_still_gets_the_record_and_other_groups_get_no_repeat(bus):
    failing, healthy = inbox(bus, group="failing", failures=[RuntimeError()]), inbox(bus, group="healthy")
    await bus.start()

    await bus.publish([record(1)])
    await bus.publish([record(2)])

    assert numbers(await failing.holds(2)) == numbers(await healthy.holds(2)) == [1, 2]


async def test_an_unreadable_message_goes_to_the_dead_letters_and_blocks_no_other(bus):
    handled, dead = Inbox(), inbox(bus, DEAD_LETTERS.name)
    consume(bus, CASE_REPLIES, "group", handled)
    first, second, third, fourth = (CASE_REPLIES.record(reply(case)) for case in range(4))
    await bus.start()

    await bus.publish([first, replace(second, value=b"\xff{"), replace(third, value=b""), fourth])

    assert await handled.holds(2) == [reply(0), reply(3)]
    assert [(each.value, each.headers[CASE_HEADER]) for each in await dead.holds(2)] == [
        (b"\xff{", "run/1"),
        (b"", "run/2"),
    ]
    assert {(each.headers[ORIGIN_HEADER], each.headers[CAUSE_HEADER]) for each in dead} == {(TOPIC, "ValidationError")}


async def test_a_poison_message_goes_to_the_dead_letters_and_blocks_no_other(bus):
    handled, dead = Inbox(), inbox(bus, DEAD_LETTERS.name)

    async def handle(replies):
        if reply(1) in replies:
            raise ZeroDivisionError
        await handled(replies)

    consume(bus, CASE_REPLIES, "group", handle)
    sent = [CASE_REPLIES.record(reply(case)) for case in range(3)]
    await bus.start()

    await bus.publish(sent)

    assert await handled.holds(2) == [reply(0), reply(2)]
    [letter] = await dead.holds(1)
    assert (letter.key, letter.value) == (sent[1].key, sent[1].value)
    assert (letter.headers[CASE_HEADER], letter.headers[CAUSE_HEADER]) == ("run/1", "ZeroDivisionError")


async def test_an_outage_of_the_store_does_not_use_up_the_attempts(bus):
    handled = Inbox(*[AutoReconnect()] * (1 + ATTEMPTS))
    consume(bus, CASE_REPLIES, "group", handled)
    await bus.start()

    await bus.publish([CASE_REPLIES.record(reply(0))])

    assert await handled.holds(1) == [reply(0)]


@kafka_only
async def test_what_was_not_committed_is_delivered_again_to_a_new_consumer(bus, settings):
    seen = Inbox()

    async def dies_on_the_second(records):
        await seen(records)
        if 2 in numbers(records):
            raise asyncio.CancelledError

    bus.subscribe(TOPIC, "group", dies_on_the_second)
    await bus.start()
    for number in 1, 2:
        await bus.publish([record(number)])
        await seen.holds(number)
    await bus.close()

    successor = KafkaBus(settings)
    received = inbox(successor)
    try:
        await successor.start()
        await successor.publish([record(3)])
        await until(lambda: 3 in numbers(received))
    finally:
        await successor.close()

    assert numbers(received) == [2, 3]


@kafka_only
async def test_a_record_whose_headers_are_not_text_does_not_vanish(bus, settings):
    received = inbox(bus)
    await bus.start()

    async with AIOKafkaProducer(bootstrap_servers=settings.kafka_servers) as stranger:
        headers = [("binary", b"\xff"), ("absent", None)]
        await stranger.send_and_wait(f"{settings.namespace}.{TOPIC}", b"1", b"key", headers=headers)
    await bus.publish([record(2)])

    await until(lambda: 2 in numbers(received))
    assert numbers(received) == [1, 2]
