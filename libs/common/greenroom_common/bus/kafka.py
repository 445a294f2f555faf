import asyncio
import logging
from collections.abc import Awaitable, Sequence
from functools import partial
from itertools import batched, chain
from typing import Any

from aiokafka import ConsumerRecord
from aiokafka.errors import KafkaError
from faststream import AckPolicy
from faststream.kafka import KafkaBroker
from faststream.message import StreamMessage

from greenroom_common.api.problems import Unavailable
from greenroom_common.bus.kafka_access import create_topics, security
from greenroom_common.bus.kafka_lag import backlogs_of
from greenroom_common.bus.port import Backlog, Record, RecordHandler
from greenroom_common.retrying import until_done
from greenroom_common.settings import Settings

log = logging.getLogger(__name__)

# An idempotent producer retries for ever, so the deadline has to be ours.
PUBLISH_SECONDS = 30
BATCH_RECORDS = 500
JOIN_SECONDS = 20
LAG_SECONDS = 8
LEAVE_SECONDS = 20


class KafkaBus:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._prefix = f"{settings.namespace}."
        self._broker = KafkaBroker(
            settings.kafka_servers,
            security=security(settings),
            client_id="greenroom",
            acks="all",
            enable_idempotence=True,
            max_batch_size=256 * 1024,
            apply_types=False,
            logger=None,
        )
        self._subscribers: dict[tuple[str, str], Any] = {}
        self._joining: asyncio.Task[None] | None = None
        self._tried, self._connected = asyncio.Event(), asyncio.Event()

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
        self._subscribers[topic, f"{group}.{topic}"] = subscriber

    async def start(self) -> None:
        self._joining = asyncio.create_task(self._join())
        await _within(JOIN_SECONDS, self._tried.wait(), "joining")

    async def _join(self) -> None:
        await until_done(self._connect, "connecting to Kafka")
        self._connected.set()
        await asyncio.gather(
            *(until_done(partial(_start, each), "joining a group") for each in self._subscribers.values())
        )
        self._tried.set()

    async def _connect(self) -> None:
        try:
            await create_topics(self._settings)
            await self._broker.connect()
        except Exception:
            self._tried.set()
            await self._broker.stop()  # FastStream would take a half-made connection for a whole one
            raise

    async def publish(self, records: Sequence[Record]) -> None:
        # A deadline for each slice: under one for them all, a long enough backlog could never get out.
        for some in batched(records, BATCH_RECORDS, strict=False):
            await self._send(some)

    async def _send(self, records: Sequence[Record]) -> None:
        try:
            async with asyncio.timeout(PUBLISH_SECONDS):
                await self._connected.wait()
                await asyncio.gather(*[await self._enqueue(record) for record in records])
        except TimeoutError:
            raise Unavailable("Kafka is unavailable. The request may have taken effect.") from None

    async def _enqueue(self, record: Record) -> Awaitable[object]:
        return await self._broker.publish(
            record.value,
            self._prefix + record.topic,
            key=record.key.encode(),
            headers=dict(record.headers),
            no_confirm=True,
        )

    async def backlogs(self) -> list[Backlog] | None:
        if not self._subscribers:
            return []
        consumers = {place: each.consumer for place, each in self._subscribers.items() if each.running}
        if not (consumers and all(consumers.values())):
            return None
        admin, prefix = self._broker.config.admin_client, self._prefix
        asked = (backlogs_of(admin, each, prefix + topic, group, prefix) for (topic, group), each in consumers.items())
        try:
            async with asyncio.timeout(LAG_SECONDS):
                return list(chain(*await asyncio.gather(*asked)))
        except KafkaError, OSError:
            return None

    async def stop_consuming(self) -> None:
        # Publishing goes on, so a connection that is still being tried for is left to come.
        subscribers, self._subscribers = self._subscribers.values(), {}
        if self._connected.is_set():
            await self._stop_joining()
        # While Kafka is away, aiokafka can raise the cancellation of its own fetch. That must not end the shutdown.
        leaving = asyncio.gather(*(each.stop() for each in subscribers), return_exceptions=True)
        await _within(LEAVE_SECONDS, leaving, "leaving")

    async def close(self) -> None:
        await self._stop_joining()
        await _within(LEAVE_SECONDS, self._broker.stop(), "closing")

    async def _stop_joining(self) -> None:
        if self._joining:
            self._joining.cancel()
            await asyncio.wait([self._joining])


async def _start(subscriber: Any) -> None:
    try:
        await subscriber.start()
    except Exception:
        await subscriber.stop()
        raise


async def _within(seconds: float, step: Awaitable[object], doing: str) -> None:
    try:
        await asyncio.wait_for(step, seconds)
    except TimeoutError:
        log.warning("Kafka has not answered in %d s of %s; going on", seconds, doing)


async def _unparsed(raw: ConsumerRecord) -> StreamMessage[Any]:
    """FastStream's own parser raises on a header that is not text, and the record would be skipped."""
    return StreamMessage(raw, b"")


async def _undecoded(message: Any) -> Any:
    return message.raw_message


def _record(topic: str, raw: ConsumerRecord) -> Record:
    headers = {name: (value or b"").decode(errors="replace") for name, value in raw.headers}
    return Record(topic, (raw.key or b"").decode(errors="replace"), raw.value or b"", headers)
