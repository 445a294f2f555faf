import asyncio
import logging
from collections.abc import Sequence
from itertools import chain
from typing import Any

from aiokafka import ConsumerRecord
from aiokafka.admin import NewTopic
from aiokafka.errors import KafkaError, TopicAlreadyExistsError, for_code
from faststream import AckPolicy
from faststream.kafka import KafkaBroker
from faststream.message import StreamMessage

from greenroom_common.bus.port import Record, RecordHandler
from greenroom_common.bus.topics import TOPICS
from greenroom_common.retrying import until_done
from greenroom_common.settings import Settings

log = logging.getLogger(__name__)

# An idempotent producer retries for ever, so the deadline has to be ours.
PUBLISH_SECONDS = 30
BATCH_RECORDS = 500


class KafkaBus:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._prefix = f"{settings.namespace}."
        self._broker = KafkaBroker(
            settings.kafka_servers,
            client_id="greenroom",
            acks="all",
            enable_idempotence=True,
            max_batch_size=256 * 1024,
            apply_types=False,
            logger=None,
        )

    def subscribe(self, topic: str, group: str, handler: RecordHandler) -> None:
        # FastStream's batch subscriber sleeps after every empty poll. This one wakes on the first
        # record instead, and takes along whatever else has arrived.
        subscriber = self._broker.subscriber(
            self._prefix + topic,
            group_id=f"{self._prefix}{group}.{topic}",
            ack_policy=AckPolicy.MANUAL,
            auto_offset_reset="earliest",
            heartbeat_interval_ms=1000,
            no_reply=True,
            parser=_unparsed,
            decoder=_undecoded,
        )

        async def deliver(first: Any) -> None:
            consumer = subscriber.consumer
            assert consumer is not None
            # `deliver` must not raise: FastStream would go on, and the next commit would skip this batch.
            try:
                others = await consumer.getmany(timeout_ms=0, max_records=BATCH_RECORDS)
            except KafkaError:
                others = {}
            records = [_record(topic, raw) for raw in chain([first], *others.values())]
            await until_done(lambda: handler(records), f"handling {topic}")
            try:
                await consumer.commit()
            except KafkaError as error:
                log.warning("Offsets of %s were not committed; the batch will come again: %r", topic, error)

        subscriber(deliver)

    async def start(self) -> None:
        await self._broker.connect()
        await self._create_topics()
        await self._broker.start()

    async def _create_topics(self) -> None:
        admin = self._broker.config.admin_client
        existing = set(await admin.list_topics())
        missing = [
            NewTopic(
                self._prefix + topic.name,
                num_partitions=self._settings.kafka_partitions,
                replication_factor=self._settings.kafka_replicas,
                topic_configs={"retention.ms": str(int(topic.retention.total_seconds() * 1000))},
            )
            for topic in TOPICS
            if self._prefix + topic.name not in existing
        ]
        if missing:
            for name, code, *why in (await admin.create_topics(missing)).topic_errors:
                if code not in {0, TopicAlreadyExistsError.errno}:
                    raise for_code(code)(f"Topic {name} could not be created: {why}")

    async def publish(self, records: Sequence[Record]) -> None:
        # A deadline for each slice: under one for them all, a long enough backlog could never get out.
        for start in range(0, len(records), BATCH_RECORDS):
            await self._send(records[start : start + BATCH_RECORDS])

    async def _send(self, records: Sequence[Record]) -> None:
        async with asyncio.timeout(PUBLISH_SECONDS):
            acknowledgements = [
                await self._broker.publish(
                    record.value,
                    self._prefix + record.topic,
                    key=record.key.encode(),
                    headers=dict(record.headers),
                    no_confirm=True,
                )
                for record in records
            ]
            await asyncio.gather(*acknowledgements)

    async def stop_consuming(self) -> None:
        await asyncio.gather(*(subscriber.stop() for subscriber in self._broker.subscribers))

    async def close(self) -> None:
        await self._broker.stop()


async def _unparsed(raw: ConsumerRecord) -> StreamMessage[Any]:
    """FastStream's own parser raises on a header that is not text, and the record would be skipped."""
    return StreamMessage(raw, b"")


async def _undecoded(message: Any) -> Any:
    return message.raw_message


def _record(topic: str, raw: ConsumerRecord) -> Record:
    headers = {name: (value or b"").decode(errors="replace") for name, value in raw.headers}
    return Record(topic, (raw.key or b"").decode(errors="replace"), raw.value or b"", headers)
