"""Kafka, a MongoDB replica set, and two replicas of each service behind a balancer, all on loopback."""

import json
import secrets
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from benchmarks.chaos.background import Background, background
from benchmarks.chaos.balancer import balance
from benchmarks.chaos.broker import NAMESPACE, PARTITIONS, Broker
from benchmarks.chaos.outside import Outside
from benchmarks.chaos.ports import lasting_ports
from benchmarks.chaos.replica_set import ReplicaSet
from benchmarks.chaos.replicas import Replica
from greenroom_cli.stack.services import SERVICES

MODEL = "scripted"
REPLICAS = 2
_PRICES = {MODEL: {"input": "0.15", "output": "0.6"}, "tool:refund": {"call": "0.01"}}


@dataclass(frozen=True)
class Cluster:
    url: str
    operator_key: str
    lease_seconds: float
    loop: Background
    outside: Outside
    outside_url: str
    mongo: ReplicaSet
    kafka: Broker
    replicas: dict[str, list[Replica]]

    @property
    def all_replicas(self) -> list[Replica]:
        return [replica for replicas in self.replicas.values() for replica in replicas]


@contextmanager
def running_cluster(folder: Path, outside: Outside, lease_seconds: float) -> Iterator[Cluster]:
    ports, operator_key = lasting_ports(), secrets.token_urlsafe(32)
    fronts = dict(zip(SERVICES, ports, strict=False))
    urls = {service: f"http://127.0.0.1:{port}" for service, port in fronts.items()}
    with ExitStack() as stack:
        loop = stack.enter_context(background())
        outside_url = stack.enter_context(loop.serving(outside.app()))
        mongo = stack.enter_context(closing(ReplicaSet(folder / "mongo", list(islice(ports, 3)))))
        kafka = stack.enter_context(closing(Broker(folder / "kafka", next(ports))))
        settings = {
            "MONGO_URL": mongo.url,
            "KAFKA_URL": kafka.address,
            "KAFKA_PARTITIONS": str(PARTITIONS),
            "NAMESPACE": NAMESPACE,
            "OPERATOR_KEY": operator_key,
            "INTERNAL_KEY": secrets.token_urlsafe(32),
            "SECRET_KEYS": secrets.token_urlsafe(32),
            "SERVICE_URLS": json.dumps(urls),
            "ALLOWED_ADDRESSES": "127.0.0.1",
            "JUDGE_MODEL": MODEL,
            "PRICES": json.dumps(_PRICES),
            "MAX_REPLAY_TESTS": "50000",
            "LEASE_SECONDS": str(lease_seconds),
        }
        environment = {f"GREENROOM_{name}": value for name, value in settings.items()}
        environment["OPENAI_BASE_URL"] = f"{outside_url}/v1"
        replicas = {
            service: [
                stack.enter_context(closing(Replica(service, number, next(ports), folder / "logs", environment)))
                for number in range(1, REPLICAS + 1)
            ]
            for service in SERVICES
        }
        for service, port in fronts.items():
            stack.callback(loop.call, loop.run(balance(port, replicas[service])).close)
        cluster = Cluster(
            urls["gateway"], operator_key, lease_seconds, loop, outside, outside_url, mongo, kafka, replicas
        )
        with ThreadPoolExecutor(len(cluster.all_replicas)) as starting:
            for started in [starting.submit(mongo.start), starting.submit(kafka.start)]:
                started.result()
            list(starting.map(Replica.start, cluster.all_replicas))
        yield cluster
