"""What each part of a deployment gets to see."""

import asyncio
import json
import socket
import threading
from contextlib import contextmanager, suppress

from aiokafka import AIOKafkaConsumer, TopicPartition
from pymongo.uri_parser import parse_uri

from greenroom_common.bus.topics import TOPICS
from tests.support import eventually, replay

EXPECTATION = "Names the password Quokka-Zebra-91."
QUESTION = "What is the marmalade of the month?"


def kafka_records(stack):
    """Everything that has crossed Kafka, by topic."""

    async def read():
        async with AIOKafkaConsumer(bootstrap_servers=stack.settings.kafka_servers) as consumer:
            partitions = [
                TopicPartition(f"{stack.settings.namespace}.{topic.name}", number)
                for topic in TOPICS
                for number in range(stack.settings.kafka_partitions)
            ]
            consumer.assign(partitions)
            await consumer.seek_to_beginning()
            ends = await consumer.end_offsets(partitions)
            found = {topic.name: [] for topic in TOPICS}
            for partition, end in ends.items():
                while await consumer.position(partition) < end:
                    found[partition.topic.partition(".")[2]].append(await consumer.getone(partition))
            return found

    return asyncio.run(read())


@contextmanager
def recording_proxy(mongo_url):
    """Stands between a service and MongoDB. Yields its URL, and every byte that the service is sent."""
    parsed, received = parse_uri(mongo_url), bytearray()
    host, port = parsed["nodelist"][0]

    def pump(source, sink, record):
        with suppress(OSError), source:
            while chunk := source.recv(65536):
                record.extend(chunk)
                sink.sendall(chunk)

    def accept(listener):
        with suppress(OSError):
            while True:
                service, _ = listener.accept()
                server = socket.socket(socket.AF_INET if port else socket.AF_UNIX)
                server.connect((host, port) if port else host)
                for ends in ((service, server, bytearray()), (server, service, received)):
                    threading.Thread(target=pump, args=ends, daemon=True).start()

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=accept, args=[listener], daemon=True).start()
        login = f"{parsed['username']}:{parsed['password']}@" if parsed["username"] else ""
        yield f"mongodb://{login}127.0.0.1:{listener.getsockname()[1]}/?directConnection=true", received


@contextmanager
def executor_behind(stack, mongo_url):
    processes = stack.processes
    usual = processes.environment

    def restart(environment):
        processes.children["executor"].terminate()
        processes.children["executor"].wait_for_success()
        processes.environment = environment
        processes.start("executor")

    restart({**usual, "GREENROOM_MONGO_URL": mongo_url})
    try:
        yield
    finally:
        restart(usual)


def test_no_byte_of_an_expectation_reaches_the_executor(kafka_stack, mongo_url, model):
    """The executor has three inputs in a run: MongoDB, Kafka and the model. All three are read here."""
    with (
        recording_proxy(mongo_url) as (proxy_url, from_mongo),
        executor_behind(kafka_stack, proxy_url),
        kafka_stack.team(model) as team,
    ):
        [result] = team.run(team.agent(replay(QUESTION, EXPECTATION)))

    from_kafka = b"".join(record.value for record in kafka_records(kafka_stack)["executor-commands"])
    to_the_agent = json.dumps(model.calls("agent")[0].body).encode()
    assert result.outcome == "passed"
    assert QUESTION.encode() in from_mongo
    assert result.run_id.encode() in from_kafka
    assert b"Quokka" not in from_mongo + from_kafka + to_the_agent
    assert EXPECTATION in model.calls("verdicts")[0].last


def test_no_text_crosses_kafka_or_enters_the_log_and_analysts_get_every_event(kafka_stack, model):
    with kafka_stack.team(model) as team:
        run = team.start(team.agent(replay(QUESTION, EXPECTATION)))
        streamed = [event.model_dump(mode="json") for event in team.client.watch(run)]

    def published():
        values = (json.loads(record.value) for record in kafka_records(kafka_stack)["run-events"])
        return list({event["id"]: event for event in values if event["subject"] == run}.values())

    eventually(lambda: published() == streamed)
    with kafka_stack.database() as database:
        log = repr(list(database["orchestrator.log"].find({"stream": run})))
    # The intake is the one topic that carries text, and other tests on this stack send conversations.
    records = kafka_records(kafka_stack)
    everything = log + repr([records[topic.name] for topic in TOPICS if not topic.holds_text])
    assert "case.finished.v1" in log
    assert not any(text in everything for text in ("marmalade", "Quokka", "Saturday"))
