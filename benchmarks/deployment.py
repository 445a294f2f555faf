"""Checks the deployment files without a cluster, measures what a case costs, and tries a restore.

The trial overlay's services are measured, and backed up in the middle of a run. The production overlay's
then start on that backup, with a new MongoDB and an empty Kafka that requires TLS and SASL.
"""

import argparse
import asyncio
import os
import secrets
import subprocess
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil
import pymongo
from aiokafka import AIOKafkaProducer
from aiokafka.errors import KafkaError
from aiokafka.helpers import create_ssl_context
from pymongo.database import Database

from benchmarks import harness
from benchmarks.deploying.pods import Pods, Secrets
from benchmarks.deploying.servers import api_server, guarded_kafka
from greenroom import AgentConfig, Greenroom, NewOrganisation, NewRun, OrganisationSettings, ReplayTest
from greenroom_cli.programs.conda import locate
from greenroom_cli.programs.kafka import kafka
from greenroom_cli.programs.mongod import mongod

ROOT = Path(__file__).parent.parent
OVERLAYS = {"trial": "greenroom-trial", "production": "greenroom"}
KEYS = {name: secrets.token_hex(32) for name in ("internal-key", "operator-key", "secret-keys", "session-key")}
UNSAFE = ["create", "deployment", "unsafe", "--image=unsafe"]


@dataclass(frozen=True)
class Backup:
    archive: Path
    owner_key: str
    agent_id: str
    finished_run: str
    results: list[Any]
    active_run: str


def output(command: Sequence[str | Path], given: str = "", environment: Mapping[str, str] | None = None) -> str:
    done = subprocess.run(command, input=given, capture_output=True, text=True, env=environment)
    require(done.returncode == 0, f"{Path(command[0]).name} failed:\n{done.stderr}")
    return done.stdout


def require(holds: object, otherwise: str) -> None:
    if not holds:
        raise SystemExit(otherwise)


def run_and_check(client: Greenroom, agent_id: str, tests: list[ReplayTest]) -> None:
    run = client.wait(client.start_run(agent_id, NewRun(label="bench", tests=tests)).id)
    outcomes = [(result.outcome, len(result.requirements)) for result in client.results(run.id)]
    expected = [("failed" if harness.should_fail(n) else "passed", 3) for n in range(len(tests))]
    require(outcomes == expected, f"The run did not do the work: {run.counts}")


def validate_compose() -> None:
    command = [str(locate("docker-compose", ["docker-compose"])), f"--env-file={os.devnull}"]
    command += [f"--file={ROOT}/docker-compose.yml", "config"]
    keys = ["MONGO_PASSWORD", "GREENROOM_INTERNAL_KEY", "GREENROOM_OPERATOR_KEY", "GREENROOM_SECRET_KEYS"]
    output(command, environment=dict.fromkeys([*keys, "GREENROOM_SESSION_KEY"], "set"))
    require(subprocess.run(command, capture_output=True, env={}).returncode, "Compose starts without its keys.")
    print("compose: valid, and refused without its keys")


def validate_overlays(folder: Path, rendered: Mapping[str, str]) -> None:
    with api_server(folder / "kubernetes") as kubectl:
        print(output([*kubectl, "version"]).splitlines()[-1])
        for overlay, namespace in OVERLAYS.items():
            output([*kubectl, "apply", f"--filename={ROOT}/deploy/k8s/overlays/{overlay}/namespace.yaml"])
            strictly = ["--dry-run=server", "--warnings-as-errors"]
            accepted = output([*kubectl, "apply", "--filename=-", *strictly], rendered[overlay])
            unsafe = subprocess.run([*kubectl, *UNSAFE, "-n", namespace, *strictly], capture_output=True, text=True)
            require(unsafe.returncode and "PodSecurity" in unsafe.stderr, f"{namespace} admits an unsafe pod.")
            print(f"{overlay}: {len(accepted.splitlines())} objects accepted, and an unsafe pod refused")


def secrets_for(mongo_url: str, model_url: str) -> Secrets:
    return {
        "greenroom": {**KEYS, "mongo-url": mongo_url},
        "greenroom-models": {"OPENAI_BASE_URL": model_url, "OPENAI_API_KEY": "scripted"},
    }


def console(folder: Path, overlay: str, rendered: str) -> None:
    """Starts it alone: its probes and its first page need no other service."""
    pods = Pods(rendered, folder, {"greenroom": KEYS}, kafka_url="")
    require(set(pods.settings("console")) == {"GREENROOM_SESSION_KEY"}, "The console is given others' settings.")
    with pods.serving("console"):
        process = psutil.Process(pods.processes["console"].pid)
        idle = process.memory_info().rss
        for _ in range(200):
            require("<form" in (pods.get("console", "/sign-in", "http") or ""), "The console has no sign-in page.")
        after = process.memory_info().rss
    require(not any(pods.root.iterdir()), "The console wrote a file.")
    print(f"{overlay}'s console: {idle / 2**20:.0f} MiB idle, {after / 2**20:.0f} MiB after 200 sign-in pages")


def stored(mongo_url: str, topics: Path) -> dict[str, float]:
    client: pymongo.MongoClient[dict[str, Any]]
    with pymongo.MongoClient(mongo_url) as client:
        client.admin.command("fsync")
        database: Database[dict[str, Any]] = client["greenroom"]
        whole = database.command("dbStats")
        sizes = {name: database.command("collStats", name)["size"] for name in database.list_collection_names()}
    return {
        "MongoDB rows": whole["dataSize"],
        "MongoDB on disk, with indexes": whole["storageSize"] + whole["indexSize"],
        **{f"  {name}": size for name, size in sorted(sizes.items())},
        "Kafka": sum(log.stat().st_size for log in topics.glob("greenroom.*/*.log")),
        "  run-events": sum(log.stat().st_size for log in topics.glob("greenroom.run-events-*/*.log")),
    }


def measure(client: Greenroom, agent_id: str, pods: Pods, mongo_url: str, topics: Path, cases: int) -> None:
    processes = {name: psutil.Process(process.pid) for name, process in pods.processes.items()}
    processes |= {each.name(): each for each in psutil.Process().children() if each.name() in {"mongod", "java"}}
    idle = {name: process.memory_info().rss for name, process in processes.items()}
    run_and_check(client, agent_id, harness.replay_tests(100, "warm-up"))
    bytes_before = stored(mongo_url, topics)
    cpu_before = {name: sum(process.cpu_times()[:2]) for name, process in processes.items()}
    run_and_check(client, agent_id, harness.replay_tests(cases, "measured"))
    print(f"{'':14}{'MiB idle':>10}{'MiB after':>10}{'CPU ms a case':>15}")
    for name, process in processes.items():
        cpu = (sum(process.cpu_times()[:2]) - cpu_before[name]) * 1000 / cases
        print(f"{name:14}{idle[name] / 2**20:10.0f}{process.memory_info().rss / 2**20:10.0f}{cpu:15.2f}")
    for name, size in stored(mongo_url, topics).items():
        if grown := round((size - bytes_before.get(name, 0)) / cases):
            print(f"{name:40}{grown:8} bytes a case")


def trial(folder: Path, rendered: str, model_url: str, cases: int) -> Backup:
    with mongod(folder / "mongo") as mongo_url, kafka(folder / "kafka") as kafka_url:
        limit = {"GREENROOM_MAX_REPLAY_TESTS": "50000"}
        pods = Pods(rendered, folder / "pods", secrets_for(mongo_url, model_url), kafka_url, **limit)
        with pods.running(), Greenroom(pods.urls["gateway"], KEYS["operator-key"]) as operator:
            new = NewOrganisation(name="Bakery", settings=OrganisationSettings(judge_model="scripted"))
            key = operator.create_organisation(new).owner_key
            with Greenroom(pods.urls["gateway"], key) as client:
                agent = client.create_agent(AgentConfig(name="bench", model="scripted", instructions="Answer briefly."))
                measure(client, agent.id, pods, mongo_url, folder / "kafka" / "data", cases)
                client.put_secret("till", "https://till.example", secrets.token_hex(8))
                kept = NewRun(label="kept", tests=harness.replay_tests(20, "kept"))
                finished = client.wait(client.start_run(agent.id, kept).id)
                results = list(client.results(finished.id))
                active = client.start_run(agent.id, NewRun(label="cut", tests=harness.replay_tests(1000, "cut")))
        require(not any(pods.root.iterdir()), "A service wrote a file.")
        archive = folder / "greenroom.archive"
        dump = locate("mongodump", ["mongo-tools"])
        output([dump, f"--uri={mongo_url}", "--db=greenroom", "--gzip", f"--archive={archive}"])
        print(f"trial: passed, and wrote no file; its backup is {archive.stat().st_size:,} bytes")
    return Backup(archive, key, agent.id, finished.id, results, active.id)


async def admits(kafka_url: str, **credentials: Any) -> bool:
    producer = AIOKafkaProducer(bootstrap_servers=kafka_url, request_timeout_ms=5000, **credentials)
    try:
        await producer.start()
    except KafkaError:
        return False
    finally:
        await producer.stop()
    return True


def require_guard(kafka_url: str, secret: Mapping[str, str]) -> None:
    wrong = {
        "security_protocol": "SASL_SSL",
        "ssl_context": create_ssl_context(cadata=secret["ca.crt"]),
        "sasl_mechanism": "SCRAM-SHA-512",
        "sasl_plain_username": secret["username"],
        "sasl_plain_password": "wrong",
    }
    require(not asyncio.run(admits(kafka_url)), "The broker takes plain text.")
    require(not asyncio.run(admits(kafka_url, **wrong)), "The broker takes a wrong password.")


def production(folder: Path, rendered: str, model_url: str, backup: Backup) -> None:
    with mongod(folder / "mongo") as mongo_url, guarded_kafka(folder / "kafka") as (kafka_url, kafka_secret):
        require_guard(kafka_url, kafka_secret)
        restore = locate("mongodump", ["mongo-tools"]).with_name("mongorestore")
        output([restore, f"--uri={mongo_url}", "--gzip", f"--archive={backup.archive}"])
        held = {**secrets_for(mongo_url, model_url), "greenroom-kafka": kafka_secret}
        pods = Pods(rendered, folder / "pods", held, kafka_url)
        with pods.running(), Greenroom(pods.urls["gateway"], backup.owner_key) as client:
            require(list(client.results(backup.finished_run)) == backup.results, "The restored results differ.")
            with Greenroom(pods.urls["gateway"], KEYS["operator-key"]) as operator:
                require(list(client.secrets()) and not operator.rotate_secrets().remaining, "A secret was lost.")
            run_and_check(client, backup.agent_id, harness.replay_tests(50, "restored"))
            time.sleep(20)  # longer than a lease
            print(f"the run that was active at the backup: {client.run(backup.active_run).status}")
            client.stop_run(backup.active_run, "now")
            deadline = time.monotonic() + 60
            while (run := client.run(backup.active_run)).status != "finished" and time.monotonic() < deadline:
                time.sleep(0.5)
            print(f"and once stopped: {run.status}, {run.counts}")
            for name in ("executor", "judge", "forecaster"):
                served = pods.get(name, "/metrics", "metrics") or ""
                require("greenroom_jobs_waiting{" in served, f"The {name} does not serve the autoscaler's metric.")
            print("production: passed over TLS and SASL, on the restored backup")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=1000)
    parser.add_argument("--only", choices=["files", "console", "services"])
    arguments = parser.parse_args()
    kustomize = locate("kustomize", ["kustomize"])
    rendered = {name: output([kustomize, "build", ROOT / "deploy/k8s/overlays" / name]) for name in OVERLAYS}
    with harness.scratch() as folder:
        if arguments.only in {None, "files"}:
            validate_compose()
            validate_overlays(folder, rendered)
        if arguments.only != "files":
            for overlay in OVERLAYS:
                console(folder / f"{overlay}-console", overlay, rendered[overlay])
        if arguments.only in {None, "services"}:
            with harness.scripted_model(folder) as model_url:
                backup = trial(folder / "trial", rendered["trial"], model_url, arguments.cases)
                production(folder / "production", rendered["production"], model_url, backup)


if __name__ == "__main__":
    main()
