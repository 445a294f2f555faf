import os
import stat
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from urllib.parse import unquote

import psutil
import pytest
from aiokafka import AIOKafkaConsumer, AIOKafkaProducer
from aiokafka.admin import AIOKafkaAdminClient, NewTopic
from pymongo import MongoClient

from greenroom_cli.programs import child as child_module
from greenroom_cli.programs.cache import cached
from greenroom_cli.programs.child import child
from greenroom_cli.programs.conda import locate
from greenroom_cli.programs.errors import ProgramError
from greenroom_cli.programs.kafka import kafka
from greenroom_cli.programs.mongod import mongod

OWNER = """
import pathlib, sys, pymongo
from greenroom_cli.programs.mongod import mongod
with mongod(pathlib.Path(sys.argv[1])) as url:
    client = pymongo.MongoClient(url, journal=True)
    client.shop.orders.insert_one({"_id": 1})
    print(client.admin.command("serverStatus")["pid"], flush=True)
    sys.stdin.read()
"""


def wait_for_end(process):
    deadline = time.monotonic() + 30
    try:
        while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
            assert time.monotonic() < deadline, f"{process} is still running"
            time.sleep(0.01)
    except psutil.NoSuchProcess:
        pass


def kill_an_owner_of(folder):
    """Return the mongod of a command that wrote one order and was then killed."""
    command = [sys.executable, "-c", OWNER, folder]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as owner:
        server = psutil.Process(int(owner.stdout.readline()))
        owner.kill()
    return server


def test_mongod_has_no_port_and_its_socket_and_data_are_private(tmp_path):
    folder = tmp_path / "data"
    folder.mkdir(mode=0o755)
    with mongod(folder) as url, MongoClient(url) as client:
        server = psutil.Process(client.admin.command("serverStatus")["pid"])
        socket = Path(unquote(url.removeprefix("mongodb://")))

        assert server.net_connections("inet") == []
        assert {connection.laddr for connection in server.net_connections("unix")} <= {str(socket), ""}
        assert stat.S_IMODE(socket.parent.stat().st_mode) == 0o700
        assert stat.S_IMODE(folder.stat().st_mode) == 0o700
    assert not server.is_running()
    assert not socket.parent.exists()


def test_data_and_url_survive_a_restart_whatever_the_folder_is_called(tmp_path):
    folder = tmp_path / "Zoë's Tests, 100% (new)" / ("long" * 40)
    with mongod(folder) as first_url, MongoClient(first_url) as client:
        client.shop.orders.insert_one({"_id": 1})
    with mongod(folder) as url, MongoClient(url) as client:
        assert list(client.shop.orders.find()) == [{"_id": 1}]
    assert url == first_url


def test_killing_the_owner_leaves_no_mongod(tmp_path):
    wait_for_end(kill_an_owner_of(tmp_path))


def test_mongod_starts_right_after_its_last_owner_was_killed(tmp_path):
    kill_an_owner_of(tmp_path)
    with mongod(tmp_path) as url, MongoClient(url) as client:
        assert list(client.shop.orders.find()) == [{"_id": 1}]


def test_a_folder_in_use_is_refused_and_its_server_is_left_alone(tmp_path):
    with mongod(tmp_path) as url:
        with pytest.raises(ProgramError, match="Another Greenroom command"), mongod(tmp_path):
            pass
        with MongoClient(url) as client:
            assert client.admin.command("ping")["ok"]


def test_a_slow_query_is_not_logged(tmp_path):
    delay = {"failCommands": ["find"], "blockConnection": True, "blockTimeMS": 150}
    with mongod(tmp_path, test_commands=True) as url, MongoClient(url) as client:
        client.admin.command("configureFailPoint", "failCommand", mode={"times": 1}, data=delay)
        client.shop.orders.find_one({"text": "my card was stolen"})
    assert "stolen" not in (tmp_path / "mongod.log").read_text()


async def test_kafka_keeps_its_messages_across_a_restart_on_another_port(tmp_path):
    with kafka(tmp_path) as address:
        admin = AIOKafkaAdminClient(bootstrap_servers=address)
        await admin.start()
        await admin.create_topics([NewTopic("orders", 1, 1)])
        await admin.close()
        async with AIOKafkaProducer(bootstrap_servers=address, enable_idempotence=True) as producer:
            await producer.send_and_wait("orders", b"first")
    with kafka(tmp_path) as address:
        async with AIOKafkaConsumer(
            "orders", bootstrap_servers=address, group_id="shop", auto_offset_reset="earliest"
        ) as consumer:
            assert (await consumer.getone()).value == b"first"


def test_a_program_that_dies_at_its_start_gives_its_log(tmp_path):
    with (
        child(["sh", "-c", "echo disk is full >&2; exit 3"], tmp_path / "log") as program,
        pytest.raises(ProgramError, match=r"(?s)exited with status 3.*disk is full"),
    ):
        program.wait_until(lambda: False, seconds=60)


def test_a_program_that_ignores_sigterm_is_killed(tmp_path, monkeypatch):
    monkeypatch.setattr(child_module, "GRACE_SECONDS", 0.05)
    with child(["sh", "-c", "trap '' TERM; echo ready; exec sleep 60"], tmp_path / "log") as program:
        program.wait_until(program.log.read_text, seconds=10)
    assert not program.alive


def test_a_program_outlives_the_thread_that_started_it_and_is_out_of_reach_of_ctrl_c(tmp_path):
    with ExitStack() as stack:
        with ThreadPoolExecutor(1) as pool:
            program = pool.submit(stack.enter_context, child(["sleep", "60"], tmp_path / "log")).result()
        assert program.alive
        assert os.getsid(program.pid) != os.getsid(0)
        program.kill()
        assert not program.alive


def test_an_interrupted_download_is_started_afresh_and_made_once(tmp_path, monkeypatch):
    monkeypatch.setenv("GREENROOM_CACHE_DIR", str(tmp_path))
    fills = []

    def interrupted(folder):
        (folder / "half").touch()
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        cached("tool", "a tool", interrupted)
    with ThreadPoolExecutor(4) as pool:
        folders = set(pool.map(lambda _: cached("tool", "a tool", fills.append), range(4)))

    assert fills == list(folders) == [tmp_path / "tool"]
    assert not (tmp_path / "tool" / "half").exists()


@pytest.mark.parametrize(("version", "used"), [("6.0.16", False), ("7.0.2", True)])
def test_an_installed_program_is_used_unless_it_is_too_old(tmp_path, monkeypatch, version, used):
    installed = tmp_path / "mongod"
    installed.write_text(f"#!/bin/sh\necho db version v{version}\n")
    installed.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)

    assert (locate("mongod", ["mongodb 8.0.*"]) == installed) is used
