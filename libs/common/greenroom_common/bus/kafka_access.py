"""How Kafka is reached, and the topics that must be there."""

import ssl
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from aiokafka.admin import AIOKafkaAdminClient, NewTopic
from aiokafka.errors import TopicAlreadyExistsError, for_code
from faststream.kafka.security import parse_security
from faststream.security import BaseSecurity, SASLPlaintext, SASLScram256, SASLScram512

from greenroom_common.bus.topics import TOPICS
from greenroom_common.settings import Settings

_MECHANISMS = {"PLAIN": SASLPlaintext, "SCRAM-SHA-256": SASLScram256, "SCRAM-SHA-512": SASLScram512}


def security(settings: Settings) -> BaseSecurity:
    context = ssl.create_default_context(cafile=settings.kafka_ca_file) if settings.kafka_tls else None
    if settings.kafka_sasl_mechanism is None:
        return BaseSecurity(context, settings.kafka_tls)
    assert settings.kafka_username and settings.kafka_password
    password = settings.kafka_password.get_secret_value()
    return _MECHANISMS[settings.kafka_sasl_mechanism](settings.kafka_username, password, context, settings.kafka_tls)


async def create_topics(settings: Settings) -> list[str]:
    """Returns the names of those that were missing."""
    async with _admin(settings) as admin:
        existing = set(await admin.list_topics())
        missing = [
            NewTopic(
                name,
                num_partitions=settings.kafka_partitions,
                replication_factor=settings.kafka_replicas,
                topic_configs={
                    "retention.ms": str(int(topic.retention.total_seconds() * 1000)),
                    # Kafka's default lets `acks=all` be answered by one copy.
                    "min.insync.replicas": "2" if settings.kafka_replicas > 2 else "1",
                },
            )
            for topic in TOPICS
            if (name := f"{settings.namespace}.{topic.name}") not in existing
        ]
        if missing:
            for name, code, *why in (await admin.create_topics(missing)).topic_errors:
                if code not in {0, TopicAlreadyExistsError.errno}:
                    raise for_code(code)(f"Topic {name} could not be created: {why}")
        return [topic.name for topic in missing]


@asynccontextmanager
async def _admin(settings: Settings) -> AsyncIterator[AIOKafkaAdminClient]:
    admin = AIOKafkaAdminClient(
        bootstrap_servers=settings.kafka_servers, client_id="greenroom", **parse_security(security(settings))
    )
    try:
        await admin.start()
        yield admin
    finally:
        await admin.close()
