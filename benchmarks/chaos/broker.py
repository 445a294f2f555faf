"""One Kafka node that can be crashed, and direct access to its topics."""

import threading
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from aiokafka import AIOKafkaConsumer, AIOKafkaProducer, ConsumerRecord, TopicPartition
from aiokafka.admin import AIOKafkaAdminClient

from greenroom_cli.programs.kafka import kafka_process

NAMESPACE = "chaos"
PARTITIONS = 4
_COPY = ("chaos-copy", b"")

Offsets = dict[TopicPartition, int]


class Broker:
    def __init__(self, folder: Path, port: int) -> None:
        self.address = f"127.0.0.1:{port}"
        self.lock = threading.Lock()
        self._folder, self._port = folder, port
        self._running = ExitStack()
        self._copied: Offsets = {}

    def start(self) -> None:
        self._process = self._running.enter_context(kafka_process(self._folder, self._port))
        self._running.callback(self._process.kill)

    def close(self) -> None:
        self._running.close()

    @contextmanager
    def crashed(self) -> Iterator[None]:
        self.close()
        try:
            yield
        finally:
            self.start()

    async def read(self, topics: Sequence[str], positions: Offsets | None = None) -> list[ConsumerRecord]:
        """Everything from `positions`, which are moved on, or from the beginning."""
        positions, records = {} if positions is None else positions, []
        async with AIOKafkaConsumer(bootstrap_servers=self.address, fetch_max_wait_ms=50) as consumer:
            consumer.assign(partitions := _partitions(topics))
            ends = await consumer.end_offsets(partitions)
            for partition in partitions:
                consumer.seek(partition, positions.setdefault(partition, 0))
            while any(positions[partition] < end for partition, end in ends.items()):
                for partition, batch in (await consumer.getmany(timeout_ms=200)).items():
                    records += batch
                    positions[partition] = batch[-1].offset + 1
        return records

    async def send(self, topic: str, key: str, value: bytes) -> None:
        async with AIOKafkaProducer(bootstrap_servers=self.address, enable_idempotence=True) as producer:
            await producer.send_and_wait(f"{NAMESPACE}.{topic}", value, key.encode())

    async def repeat(self, topics: Sequence[str]) -> int:
        """Publishes again every record that has not been repeated yet, and returns how many."""
        originals = [record for record in await self.read(topics, self._copied) if _COPY not in record.headers]
        async with AIOKafkaProducer(bootstrap_servers=self.address, enable_idempotence=True) as producer:
            for each in originals:
                await producer.send(each.topic, each.value, each.key, each.partition, headers=[*each.headers, _COPY])
        return len(originals)

    async def lag(self, topics: Sequence[str]) -> dict[str, int]:
        """The groups that have not committed everything on these topics, and by how much."""
        async with AIOKafkaConsumer(bootstrap_servers=self.address) as consumer:
            ends = await consumer.end_offsets(_partitions(topics))
        behind: defaultdict[str, int] = defaultdict(int)
        admin = AIOKafkaAdminClient(bootstrap_servers=self.address)
        await admin.start()
        try:
            for group, *_ in await admin.list_consumer_groups():
                committed = await admin.list_consumer_group_offsets(group)
                for partition in _partitions([topic for topic in topics if group.endswith(f".{topic}")]):
                    behind[group] += ends[partition] - (committed[partition].offset if partition in committed else 0)
        finally:
            await admin.close()
        return {group: records for group, records in behind.items() if records > 0}


def _partitions(topics: Sequence[str]) -> list[TopicPartition]:
    return [TopicPartition(f"{NAMESPACE}.{topic}", number) for topic in topics for number in range(PARTITIONS)]
