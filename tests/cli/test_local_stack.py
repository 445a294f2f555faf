import json
import secrets
import signal
import threading
from contextlib import asynccontextmanager

import httpx2
import pytest

from benchmarks.scripted_model import verdicts
from greenroom_cli.arguments import SERVICES
from greenroom_cli.stack import hosting, local
from greenroom_cli.stack.home import Home
from greenroom_common.settings import Settings
from greenroom_console.seals import sign_in_link
from tests import stacks
from tests.cli.commands import ended, write_suite


def test_the_same_suite_finishes_a_killed_run_without_asking_again_what_was_answered(shell, model, tmp_path):
    suite = write_suite(tmp_path, model.name, "First", "Second")
    command = ("run", suite, "--concurrency=1", "--json=-")
    gate = model.hold(when=lambda asked: asked.last == "Second")
    with shell.started(*command, GREENROOM_LEASE_SECONDS="2"):
        gate.wait_for(1)
    gate.open()

    result = shell.run(*command)

    assert (result.status, result.report["run"]["counts"]["passed"]) == (0, 2)
    assert "Taking up the run" in result.err
    assert [asked.last for asked in model.calls("agent")] == ["First", "Second", "Second"]


def test_ctrl_c_during_the_start_stops_the_services_before_it_returns(mongo_url, models, tmp_path, monkeypatch):
    stopped = threading.Event()

    @asynccontextmanager
    async def interrupted(settings, listener):
        async with hosting.all_services(settings, listener):
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
            yield
        stopped.set()

    monkeypatch.setattr(local, "all_services", interrupted)

    with pytest.raises(KeyboardInterrupt), stacks.in_one_process(tmp_path, stacks.variables(mongo_url, models.url)):
        threading.Event().wait(30)

    assert stopped.is_set()


def test_a_second_command_waits_its_turn_and_keeps_the_first_model_as_judge(shell, model, tmp_path):
    gate, later = model.hold(), f"{model.name}:later"

    with shell.started("run", write_suite(tmp_path, model.name)) as first:
        gate.wait_for(1)
        with shell.started("run", write_suite(tmp_path, later), "--json=-") as second:
            assert "Waiting for another" in second.stderr.readline()
            gate.open()
            assert ended(first).status == 0
            run = ended(second).report["run"]

    assert (run["settings"]["model"], run["judge_model"]) == (later, model.name)
    assert {asked.body["model"] for asked in model.calls("verdicts")} == {model.name}


def test_commands_share_a_served_stack_unless_they_ask_for_other_models(shell, greenroom, model, tmp_path, monkeypatch):
    suite = write_suite(tmp_path, model.name)

    with shell.serving():
        shared = greenroom("run", suite)
        monkeypatch.setenv("GREENROOM_JUDGE_MODEL", "another")
        refused = greenroom("run", suite)
        second = shell.run("serve", "--port=0")

    assert (shared.status, refused.status, second.status) == (0, 2, 2)
    assert "GREENROOM_JUDGE_MODEL" in refused.err
    assert "Another greenroom command" in second.err


def test_a_stack_served_on_kafka_answers_a_run(shell, kafka_url, greenroom, model, tmp_path):
    settings = {
        "GREENROOM_KAFKA_URL": kafka_url,
        "GREENROOM_KAFKA_PARTITIONS": "1",
        "GREENROOM_NAMESPACE": f"test-{secrets.token_hex(4)}",
    }
    with shell.serving("--kafka", **settings):
        result = greenroom("run", write_suite(tmp_path, model.name))
        served = Home(tmp_path / "data")
        link = sign_in_link(served.announced().url, Settings(local_key=served.key()))
        console = httpx2.get(link, follow_redirects=True)

    assert result.status == 0, result.err
    assert "<h1>Agents</h1>" in console.text
    assert len(list((tmp_path / "data" / "logs").glob("*.log"))) == len(SERVICES)


def test_the_demo_shows_the_test_that_its_edit_broke(shell, model, tmp_path):
    def following_the_prompt(asked):
        if asked.purpose == "agent" and "Saturday" in asked.last and "to 16:00" in asked.body["messages"][0]["content"]:
            return "Until 16:00."
        return verdicts(asked, "not_met") if asked.purpose == "verdicts" and "16:00" in asked.last else None

    model.script = following_the_prompt

    result = shell.run("demo", "--model", model.name, "--json", "demo.json")

    assert result.status == 0, result.err
    assert "1 confirmed regression" in result.out.partition("What really changed")[2]
    assert "greenroom demo --serve" in result.err
    report = json.loads((tmp_path / "demo.json").read_bytes())
    assert (report["comparison"]["regressed"], report["run"]["counts"]["passed"]) == (["saturday-afternoon"], 4)
