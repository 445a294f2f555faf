"""How far one consumer's group is behind, as the brokers see it."""

import asyncio
from contextlib import suppress

from aiokafka import AIOKafkaConsumer, TopicPartition
from aiokafka.admin import AIOKafkaAdminClient
from aiokafka.errors import IllegalStateError

from greenroom_common.bus.port import Backlog

POSITION_SECONDS = 0.5


async def backlogs_of(
    admin: AIOKafkaAdminClient, consumer: AIOKafkaConsumer, topic: str, group: str, prefix: str
) -> list[Backlog]:
    partitions = [TopicPartition(topic, number) for number in consumer.partitions_for_topic(topic) or ()]
    committed, first, end = await asyncio.gather(
        admin.list_consumer_group_offsets(prefix + group),
        consumer.beginning_offsets(partitions),
        consumer.end_offsets(partitions),
    )
    assigned, backlogs = consumer.assignment(), []
    for partition in partitions:
        position = max(first[partition], committed[partition].offset if partition in committed else 0)
        if partition in assigned and position < end[partition]:
            # A transactional producer leaves a marker after its last record, which is read but never committed.
            with suppress(TimeoutError, IllegalStateError):
                position = max(position, await asyncio.wait_for(consumer.position(partition), POSITION_SECONDS))
        waiting = max(0, end[partition] - position)
        # A consumer that hangs in a rebalance has no partitions, so it answers for all, beyond such a marker.
        ours = partition in assigned if assigned else waiting > 1
        backlogs.append(Backlog(group, partition.partition, position, waiting, ours))
    return backlogs
