"""Real servers for tests: the ones in the settings, else containers, else Greenroom's own programs."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import cache
from pathlib import Path

from greenroom_cli.programs.kafka import kafka
from greenroom_cli.programs.mongod import mongod


@contextmanager
def mongo_server(folder: Path) -> Iterator[str]:
    """Yield a MongoDB URL. A server that is started here has failpoints."""
    if url := os.environ.get("GREENROOM_MONGO_URL"):
        yield url
    elif docker_answers():
        from testcontainers.community.mongodb import MongoDbContainer

        container = MongoDbContainer("mongo:8.0").with_command("--setParameter enableTestCommands=1")
        with container:
            yield container.get_connection_url()
    else:
        with mongod(folder, test_commands=True) as url:
            yield url


@contextmanager
def kafka_server(folder: Path) -> Iterator[str]:
    """Yield a Kafka bootstrap address."""
    if url := os.environ.get("GREENROOM_KAFKA_URL"):
        yield url
    elif docker_answers():
        from testcontainers.community.kafka import KafkaContainer

        container = KafkaContainer().with_kraft().with_env("KAFKA_AUTO_CREATE_TOPICS_ENABLE", "false")
        with container:
            yield container.get_bootstrap_server()
    else:
        with kafka(folder) as url:
            yield url


@cache
def docker_answers() -> bool:
    import docker

    try:
        with closing(docker.from_env(timeout=5)) as client:
            return bool(client.ping())
    except docker.errors.DockerException, OSError:
        return False
