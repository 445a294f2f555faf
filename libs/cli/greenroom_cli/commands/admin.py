from argparse import Namespace
from collections.abc import Iterator
from contextlib import AsyncExitStack, contextmanager

import uvloop
from aiokafka.errors import KafkaError
from pymongo.errors import PyMongoError

from greenroom_cli.environment import read_settings
from greenroom_cli.errors import UsageError
from greenroom_cli.stack.home import Home
from greenroom_cli.stack.hosting import bus_for, start_behind_the_gateway
from greenroom_cli.stack.indexes import create_indexes
from greenroom_cli.stack.local import with_storage
from greenroom_cli.terminal import printable, say
from greenroom_common import logs
from greenroom_common.bus.kafka_access import create_topics
from greenroom_common.infrastructure import Infrastructure, connected
from greenroom_common.settings import Settings
from greenroom_orchestrator.administration import Administration

SOME_REMAIN = 1


def main(arguments: Namespace) -> int:
    task = _TASKS[arguments.task]
    logs.to_standard_error()

    async def perform(settings: Settings) -> int:
        async with connected(settings, bus_for(settings)) as infrastructure:
            return await task(infrastructure, arguments)

    with _data(read_settings()) as settings:
        try:
            return uvloop.run(perform(settings))
        except PyMongoError as error:
            raise UsageError(f"MongoDB cannot be reached, or has refused: {error}") from None
        except KafkaError as error:
            raise UsageError(f"Kafka cannot be reached, or has refused: {error}") from None


@contextmanager
def _data(settings: Settings) -> Iterator[Settings]:
    if settings.mongo_url and settings.kafka_url:
        yield settings
        return
    home = Home(settings.data_dir)
    with home.owning() as owner:
        if not owner:
            raise UsageError(f"Another greenroom command is using {home.folder}. Stop it first.")
        with with_storage(home, settings) as local:
            yield local


async def _prepare(infrastructure: Infrastructure, _: Namespace) -> int:
    settings = infrastructure.settings
    if settings.kafka_url:
        say(f"Topics created: {', '.join(await create_topics(settings)) or 'none was missing'}")
    say(f"Indexes in place: {await create_indexes(infrastructure.database, settings)}")
    return 0


async def _rebuild(infrastructure: Infrastructure, _: Namespace) -> int:
    say(f"Runs rebuilt: {await Administration(infrastructure).rebuild()}")
    return 0


async def _replay_events(infrastructure: Infrastructure, arguments: Namespace) -> int:
    if not infrastructure.alone:
        await _join_kafka(infrastructure)
    count = 0
    async for records in Administration(infrastructure).events(arguments.run, arguments.since):
        if infrastructure.alone:
            for record in records:
                print(record.value.decode())
        else:
            await infrastructure.bus.publish(records)
        count += len(records)
    say(f"Events replayed: {count}")
    return 0


async def _dead_letters(infrastructure: Infrastructure, _: Namespace) -> int:
    letters = await Administration(infrastructure).dead_letters()
    for each in letters:
        fields = (each.id, f"{each.at:%Y-%m-%dT%H:%M:%SZ}", each.record.topic, each.record.key, each.cause)
        print(printable("\t".join(" ".join(field.split()) for field in fields)))
    say(f"Dead letters: {len(letters)}")
    return 0


async def _retry_dead_letters(infrastructure: Infrastructure, arguments: Namespace) -> int:
    administration = Administration(infrastructure)
    letters = await administration.dead_letters(arguments.ids)
    for letter in letters:
        if letter.obstacle:
            say(f"{letter.id} is not sent: {letter.obstacle}.")
    sendable = [letter for letter in letters if not letter.obstacle]
    async with AsyncExitStack() as stack:
        if sendable and infrastructure.alone:  # this bus has no queue, so the consumers have to be here
            await start_behind_the_gateway(stack, infrastructure)
        elif sendable:
            await _join_kafka(infrastructure)
        for letter in sendable:
            await administration.retry(letter)
    say(f"Dead letters sent again: {len(sendable)}")
    return SOME_REMAIN if arguments.ids and len(sendable) < len(letters) else 0


async def _join_kafka(infrastructure: Infrastructure) -> None:
    await create_topics(infrastructure.settings)  # raises if Kafka is away, where the bus would wait for it
    await infrastructure.bus.start()


_TASKS = {
    "prepare": _prepare,
    "rebuild": _rebuild,
    "replay-events": _replay_events,
    "dead-letters": _dead_letters,
    "retry-dead-letters": _retry_dead_letters,
}
