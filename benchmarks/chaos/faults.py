"""Each fault, from its injection until what it broke is up again."""

import random
import time
from collections.abc import Callable
from dataclasses import dataclass

from benchmarks.chaos.cluster import Cluster
from benchmarks.chaos.replicas import Replica

CASE_TOPICS = ("executor-commands", "judge-commands", "case-replies")
CONSUMED_TOPICS = (*CASE_TOPICS, "conversation-intake", "forecast-commands", "forecast-replies", "erasures")
_UNREADABLE = (b"", b"\xff\xfe\x00", b'{"type": "case.execute.v1"', b'{"type": "from.the.future.v9"}', b"[]")


@dataclass(frozen=True, slots=True)
class Fault:
    kind: str
    target: str
    began: float
    ended: float


def kill(cluster: Cluster, replica: Replica) -> Fault:
    with replica.lock:
        began = time.monotonic()
        replica.kill()
        fault = Fault("kill", replica.name, began, time.monotonic())
        replica.start()
    return fault


def pause(cluster: Cluster, replica: Replica) -> Fault:
    """Long enough to lose its leases and, being silent for over ten seconds, its partitions."""
    with replica.lock, replica.paused():
        began = time.monotonic()
        time.sleep(max(cluster.lease_seconds, 10) + 2)
    return Fault("pause", replica.name, began, time.monotonic())


def sigterm(cluster: Cluster, replica: Replica) -> Fault:
    with replica.lock:
        began = time.monotonic()
        replica.drain()
        fault = Fault("sigterm", replica.name, began, time.monotonic())
        replica.start()
    return fault


def kafka_crash(cluster: Cluster, _: random.Random) -> Fault:
    with cluster.kafka.lock, cluster.kafka.crashed():
        began = time.monotonic()
    return Fault("kafka_crash", "kafka", began, time.monotonic())


def mongo_crash(cluster: Cluster, chance: random.Random) -> Fault:
    mongo = cluster.mongo
    with mongo.lock:
        primary, began = mongo.primary(), time.monotonic()
        whole = chance.random() < 0.3
        mongo.crash(mongo.ports if whole else [primary])
    return Fault("mongo_crash", "all members" if whole else "primary", began, time.monotonic())


def step_down(cluster: Cluster, _: random.Random) -> Fault:
    with cluster.mongo.lock:
        began = time.monotonic()
        cluster.mongo.step_down()
    return Fault("step_down", "primary", began, time.monotonic())


def write_timeout(cluster: Cluster, _: random.Random) -> Fault:
    with cluster.mongo.lock, cluster.mongo.timing_out(share=0.3):
        began = time.monotonic()
        time.sleep(2)
    return Fault("write_timeout", "primary", began, time.monotonic())


def redelivery(cluster: Cluster, _: random.Random) -> Fault:
    with cluster.kafka.lock:
        began = time.monotonic()
        records = cluster.loop.run(cluster.kafka.repeat(CASE_TOPICS))
    return Fault("redelivery", f"{records} records", began, time.monotonic())


def unreadable(cluster: Cluster, chance: random.Random) -> Fault:
    """Its target is the record's key, by which it is looked for among the dead letters."""
    topic = chance.choice(CONSUMED_TOPICS + CASE_TOPICS)
    key = f"{topic}/{chance.getrandbits(32):08x}"
    with cluster.kafka.lock:
        began = time.monotonic()
        cluster.loop.run(cluster.kafka.send(topic, key, chance.choice(_UNREADABLE)))
    return Fault("unreadable", key, began, time.monotonic())


OF_A_REPLICA: dict[str, Callable[[Cluster, Replica], Fault]] = {each.__name__: each for each in (kill, pause, sigterm)}
OF_A_STORE: dict[str, Callable[[Cluster, random.Random], Fault]] = {
    each.__name__: each for each in (kafka_crash, mongo_crash, step_down, write_timeout, redelivery, unreadable)
}
