"""One Apache Kafka node, as both broker and controller, on loopback."""

import base64
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from greenroom_cli.programs.child import Child, child, free_port
from greenroom_cli.programs.folders import claim
from greenroom_cli.programs.maven import classpath, java

VERSION = "4.4.0"

_ARTIFACTS = (f"org.apache.kafka:kafka_2.13:{VERSION}", "org.slf4j:slf4j-simple:1.7.36")

_JVM_OPTIONS = (
    "-Xms256m",
    "-Xmx768m",
    "-XX:+UseParallelGC",  # with a heap this small its pauses are short, and it costs less CPU than G1
    "-XX:-UsePerfData",
    "-Djava.net.preferIPv4Stack=true",
    "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
    "-Dorg.slf4j.simpleLogger.showDateTime=true",
    "-Dorg.slf4j.simpleLogger.dateTimeFormat=HH:mm:ss.SSS",
    "-Dorg.slf4j.simpleLogger.log.kafka.server.KafkaRaftServer=info",  # says when it has started
)

# The voters are static, not stored with the data, so a restart may use other ports.
# The data's path is relative because Kafka would split a full one at any comma.
_SETTINGS = """\
process.roles=broker,controller
node.id=1
log.dirs=data
listeners=PLAINTEXT://127.0.0.1:{port},CONTROLLER://127.0.0.1:{controller_port}
advertised.listeners=PLAINTEXT://127.0.0.1:{port}
controller.listener.names=CONTROLLER
controller.quorum.voters=1@127.0.0.1:{controller_port}
auto.create.topics.enable=false
group.initial.rebalance.delay.ms=0
offsets.topic.num.partitions=2
offsets.topic.replication.factor=1
transaction.state.log.num.partitions=1
transaction.state.log.replication.factor=1
transaction.state.log.min.isr=1
log.cleaner.dedupe.buffer.size=8388608
num.network.threads=2
num.io.threads=4
"""


@contextmanager
def kafka(folder: Path, port: int | None = None) -> Iterator[str]:
    """Serve the topics in `folder` and yield the bootstrap address."""
    port = port or free_port()
    with kafka_process(folder, port):
        yield f"127.0.0.1:{port}"


@contextmanager
def kafka_process(folder: Path, port: int) -> Iterator[Child]:
    folder = folder.resolve()
    jvm = [str(java()), *_JVM_OPTIONS, "-cp", classpath(f"kafka-{VERSION}", _ARTIFACTS)]
    with claim(folder) as lock:
        while (controller_port := free_port()) == port:
            pass
        (folder / "server.properties").write_text(_SETTINGS.format(port=port, controller_port=controller_port))
        if not (folder / "data" / "meta.properties").exists():
            _format(jvm, folder, lock)
        log = folder / "kafka.log"
        with child([*jvm, "kafka.Kafka", "server.properties"], log, cwd=folder, lock=lock) as server:
            # The port opens before the broker can serve.
            server.wait_until(lambda: b"Kafka Server started" in log.read_bytes(), seconds=120)
            yield server


def _format(jvm: list[str], folder: Path, lock: int) -> None:
    cluster_id = base64.urlsafe_b64encode(uuid.uuid4().bytes).decode().rstrip("=")
    command = [
        *jvm,
        "-XX:TieredStopAtLevel=1",  # it is over before the optimising compiler would pay off
        "kafka.tools.StorageTool",
        "format",
        "--config=server.properties",
        f"--cluster-id={cluster_id}",
    ]
    with child(command, folder / "format.log", cwd=folder, lock=lock) as formatter:
        formatter.wait_for_success()
