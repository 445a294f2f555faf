import json
import re
import subprocess
import sys

import pytest

from greenroom import AgentConfig
from greenroom.files import FORMATS
from tests.cli.commands import write_suite
from tests.files.samples import TESTS

REFUND = {"name": "refund", "kind": "api", "url": "https://shop.example/r", "headers": {"Authorization": "${SHOP}"}}


@pytest.fixture
def served(local_stack, local_team, greenroom, monkeypatch):
    monkeypatch.setenv("GREENROOM_API_KEY", local_team.key)
    return lambda *arguments: greenroom(*arguments, "--server", local_stack.url)


@pytest.mark.parametrize("form", FORMATS)
def test_pull_then_push_changes_nothing(served, local_team, tmp_path, form):
    local_team.client.put_secret("SHOP", "https://shop.example", "tok-4f9a-b2c7")
    agent = AgentConfig(name="bakery", model="007", temperature=0.5, instructions=" no\r\n", tools=[REFUND])
    local_team.client.push(agent, [*TESTS[1:], TESTS[0].model_copy(update={"id": None})])
    file = tmp_path / f"tests.{form}"

    assert served("pull", "bakery", "--output", file).status == 0
    pushed = served("push", file, "--prune", "--json", "-", *([] if form in {"yaml", "json"} else ["--agent=bakery"]))

    assert pushed.status == 0, pushed.err
    assert (len(pushed.report["unchanged"]), pushed.report["revised"]) == (len(TESTS), False)
    assert b"tok-4f9a" not in file.read_bytes()


def test_only_prune_deletes(served, tmp_path):
    served("push", write_suite(tmp_path, "any", "A", "B"))
    assert "0 deleted" in served("push", write_suite(tmp_path, "any", "A")).out
    assert "1 deleted" in served("push", tmp_path / "suite.yaml", "--prune").out


def test_a_suite_without_tests_runs_those_of_a_table(served, model, tmp_path):
    (tmp_path / "s.yaml").write_text(f"agent: {{name: bakery, model: {model.name}}}")
    (tmp_path / "t.csv").write_text("message;Wanted\nHi;Is polite.")
    assert served("run", tmp_path / "s.yaml").status == 2
    assert served("run", tmp_path / "s.yaml", "--tests", tmp_path / "t.csv", "--column=expectation=Wanted").status == 0


@pytest.mark.parametrize("url", ["${NOT_SET}/chat", "https://${NOT_SET}:${NOR_THIS}/chat"])
def test_check_needs_no_variables(greenroom, tmp_path, url):
    agent = {"name": "shop", "tools": [{**REFUND, "url": url}], "model": "any"}
    (tmp_path / "s.json").write_text(json.dumps({"agent": agent, "tests": [{"message": 12, "expectation": "x"}]}))
    assert greenroom("check", tmp_path / "s.json").report["tests"][0]["conversation"][0]["text"] == "12"


def test_a_mock_or_a_check_of_a_tool_that_the_agent_lacks_is_named(greenroom, served, tmp_path):
    mocks = [{"tool": name, "result": "Done."} for name in ("refund", "Refund", "knowledge.search")]
    test = {"message": "Hi", "expectation": "x", "mocks": mocks, "tool_checks": [{"order": ["refund", "refnud"]}]}
    agent = {"name": "shop", "tools": [{"name": "refund", "kind": "order"}], "model": "any"}
    (tmp_path / "s.json").write_text(json.dumps({"agent": agent, "tests": [test]}))

    for ended in (greenroom("check", tmp_path / "s.json"), served("push", tmp_path / "s.json")):
        assert (ended.status, re.findall(r"has no tool '(.*?)'", ended.err)) == (0, ["Refund", "refnud"])


def test_check_writes_its_json_to_a_file_but_never_over_its_input(greenroom, tmp_path):
    suite, written = write_suite(tmp_path, "any"), tmp_path / "out.json"
    assert greenroom("check", suite, "--json", suite).status == 2
    ended = greenroom("check", suite, "--json", written)
    assert (ended.status, ended.out, json.loads(written.read_text())) == (0, "", greenroom("check", suite).report)


def test_pull_writes_its_json_to_a_file(served, tmp_path):
    served("push", write_suite(tmp_path, "any", "A"))
    assert served("pull", "bakery", "--json", tmp_path / "out.json").status == 0
    assert json.loads((tmp_path / "out.json").read_text())["agent"]["name"] == "bakery"


def test_check_loads_nothing_heavy(tmp_path):
    command = [sys.executable, "-X", "importtime", "-m", "greenroom_cli", "check", write_suite(tmp_path, "any")]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stderr.splitlines()
    loaded = {line.rpartition("|")[2].strip() for line in lines}
    assert loaded.isdisjoint({"httpx2", "aiohttp", "fastapi", "pymongo", "openpyxl", "rich"})


@pytest.mark.parametrize("name", ["pull", "push", "compare", "run"])
def test_a_command_loads_no_server_until_it_needs_one(name):
    program = f"import sys, greenroom_cli.commands.{name}; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout.split()
    assert "httpx2" in loaded
    assert set(loaded).isdisjoint({"aiohttp", "fastapi", "pymongo", "uvloop"})


def test_conversations_are_added_all_or_nothing(served, local_team, tmp_path):
    agent = served("push", write_suite(tmp_path, "any"), "--json", "-").report["agent"]["id"]
    file, line = tmp_path / "c.jsonl", '{"id": "c1", "messages": [{"role": "user", "content": "Hi"}]}\n'
    file.write_text(line + "{")
    assert served("add-conversations", "bakery", file).status == 2
    assert not list(local_team.client.conversations(agent))
    file.write_text(line)
    assert served("add-conversations", "bakery", file).status == 0
    assert [each.id for each in local_team.client.conversations(agent)] == ["c1"]


def test_a_forecast_drafts_what_the_suite_does_not_cover_and_changes_no_agent(served, local_team, model, tmp_path):
    asked = {"hours": "What are your opening hours on Saturday?", "gluten": "Is any bread gluten free?"}
    logs = [
        {"id": f"{topic}-{n}", "messages": [{"role": "user", "content": text}]}
        for topic, text in asked.items()
        for n in range(5)
    ]
    (tmp_path / "c.jsonl").write_text("\n".join(map(json.dumps, logs)))
    agent = local_team.client.push(AgentConfig(name="bakery", model=model.name), TESTS[:1]).agent

    result = served(
        "forecast", write_suite(tmp_path, model.name, asked["hours"]), "--conversations", tmp_path / "c.jsonl"
    )

    assert result.status == 0, result.err
    assert [draft["sources"][0].partition("-")[0] for draft in result.report["drafts"]] == ["gluten"]
    assert "cover 50" in result.err
    assert local_team.client.agent_summary(agent.id) == agent
