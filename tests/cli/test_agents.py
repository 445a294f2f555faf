import io

import pytest
import yaml
from aiohttp import web

from benchmarks.scripted_model import ANSWER, calling
from greenroom_cli.suites.suite import read_suite
from tests.external.bots import Bot
from tests.support import loopback_server

TOKEN = "tok-4f9a/b2+c7"
QUESTION = {"message": "Are you open?", "expectation": "Is polite."}


@pytest.fixture
def bot(monkeypatch):
    own = Bot()
    with loopback_server(own.app()) as own.url:
        monkeypatch.setenv("BOT_URL", own.url)
        monkeypatch.setenv("BOT_TOKEN", TOKEN)
        yield own


@pytest.fixture
def suite(tmp_path):
    def write(**agent):
        path = tmp_path / "suite.yaml"
        path.write_text(yaml.safe_dump({"agent": {"name": "shop", **agent}, "tests": [QUESTION]}))
        return path

    return write


@pytest.fixture
def with_a_tool(suite, bot, model):
    model.script = lambda asked: (
        calling(("refund", {"order": "1042"})) if "tools" in asked.body and asked.last == QUESTION["message"] else None
    )
    tools = [{"name": "refund", "kind": "api", "url": "${BOT_URL}/chat"}, {"name": "python", "kind": "code"}]
    return suite(model=model.name, tools=tools)


@pytest.mark.parametrize("header", ["Bearer ${BOT_TOKEN}", f"Bearer {TOKEN}"], ids=["variable", "typed"])
@pytest.mark.parametrize(("answered", "status"), [(200, 0), (401, 3)])
def test_a_token_reaches_the_agent_and_is_kept_nowhere_even_if_echoed(
    run, suite, bot, local_stack, local_team, model, header, answered, status
):
    bot.script = lambda call: web.json_response({"answer": call.request.headers["Authorization"]}, status=answered)

    result = run(suite(endpoint=bot.plain(url="${BOT_URL}/chat", headers={"Authorization": header})), "--json", "-")

    assert result.status == status
    assert [call.request.headers["Authorization"] for call in bot.calls] == [f"Bearer {TOKEN}"]
    assert [secret.origin for secret in local_team.client.secrets()] == [bot.url]
    revision = local_team.client.revision(result.report["run"]["agent_id"], 1)
    assert revision.config.endpoint.url == f"{bot.url}/chat"
    with local_stack.database() as database:
        stored = [list(database[name].find()) for name in database.list_collection_names()]
    assert "[secret]" in result.out
    assert TOKEN not in f"{result} {revision} {stored} {[asked.body for asked in model.asked]}"


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"url": "${NOT_SET}/chat"}, "NOT_SET is not set"),
        ({"headers": {"Authorization": "Bearer ${NOT_SET}"}}, "NOT_SET is not set"),
        ({"acts": None}, "`acts: never` or `acts: for_real`"),
        ({"acts": "for_real"}, "--allow-real-actions"),
        ({"body": {"text": "Customer: $message"}}, "whole value"),
    ],
)
def test_an_endpoint_that_cannot_be_run_says_what_to_change(run, suite, bot, fields, cause):
    result = run(suite(endpoint=bot.plain(**fields)))
    assert (result.status, bot.calls) == (2, [])
    assert cause in result.err


@pytest.mark.parametrize(("mode", "calls"), [("simulated", 0), ("live", 1)])
def test_a_tool_runs_in_the_mode_given_and_shows_in_the_transcript(run, with_a_tool, bot, mode, calls):
    result = run(with_a_tool, "--tool", f"refund={mode}", "--transcripts")

    assert (result.status, len(bot.calls)) == (0, calls)
    for line in ("Customer: Are you open?", f"Agent: {ANSWER}", f'tool refund {{"order":"1042"}} [{mode}]'):
        assert line in result.out


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--tool", "refund"], "NAME=MODE"),
        (["--tool", "refund=on"], "--tool refund: "),
        (["--tool", "refnud=live"], "--tool refnud: "),
        (["--tool", "refund=live", "--repeats", "2"], "--allow-real-actions"),
    ],
)
def test_a_wrong_tool_option_is_named_as_it_was_typed(run, with_a_tool, bot, options, cause):
    result = run(with_a_tool, *options)
    assert (result.status, bot.calls) == (2, [])
    assert cause in result.err


def test_tools_flags_real_actions_and_says_why_a_tool_is_unavailable(greenroom, with_a_tool):
    result = greenroom("tools", with_a_tool)
    assert result.status == 0
    assert [each for each in ("refund", "real actions", "python", "It runs code") if each not in result.out] == []


def test_chat_keeps_one_session_and_goes_on_after_an_error(greenroom, bot, local_stack, local_team, monkeypatch):
    bot.script = lambda call: web.Response(status=500) if call.body["text"] == "Two" else {"answer": call.body["text"]}
    local_team.agent(name="shop", endpoint=bot.plain())
    monkeypatch.setenv("GREENROOM_API_KEY", local_team.key)
    monkeypatch.setattr("sys.stdin", io.StringIO("One\n\nTwo\nThree\n"))

    result = greenroom("chat", "shop", "--server", local_stack.url)

    assert (result.status, result.out.split()) == (3, ["One", "Three"])
    assert "answered 500" in result.err
    assert len({call.body["session"] for call in bot.calls}) == 1
    assert [each["content"] for each in bot.calls[-1].body["history"]] == ["One", "One"]


def test_knowledge_files_are_read_from_beside_the_suite(suite, tmp_path):
    (tmp_path / "docs").mkdir()
    (tmp_path / "docs" / "hours.md").write_text("Geöffnet bis 13:00.", "utf-8-sig")
    (tmp_path / "docs" / "empty.md").touch()

    agent = read_suite(suite(model="any", knowledge=[{"files": "docs/*.md"}, {"title": "Nuts", "text": "Yes."}])).agent

    assert [(each.title, each.text) for each in agent.knowledge] == [("hours", "Geöffnet bis 13:00."), ("Nuts", "Yes.")]


@pytest.mark.parametrize(("pattern", "cause"), [("*.md", "No file"), ("*.pdf", "UTF-8")])
def test_knowledge_files_that_cannot_be_read_are_refused(greenroom, suite, tmp_path, pattern, cause):
    (tmp_path / "menu.pdf").write_bytes(b"%PDF\xff")
    result = greenroom("tools", suite(model="any", knowledge=[{"files": pattern}]))
    assert result.status == 2
    assert "knowledge[0].files" in result.err
    assert cause in result.err
