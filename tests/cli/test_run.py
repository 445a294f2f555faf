import signal

import pytest
from junitparser import Error, Failure, JUnitXml

from benchmarks.scripted_model import ANSWER, verdicts
from tests.cli.commands import Shell, ended, write_suite
from tests.support import eventually

UNRULY = "[/red] [link=x]a[/link] :smile: <b>&\x1b[2J\x07\x08\u202e."


def judged_as_named(asked):
    """A customer's message of `say not_met` gets that verdict."""
    if asked.purpose == "verdicts":
        return verdicts(asked, *(each for each in ("not_met", "not_assessable") if f"say {each}" in asked.last))
    return None


def answering_unruly(asked):
    return UNRULY if asked.purpose == "agent" else judged_as_named(asked)


@pytest.fixture
def remote(tmp_path, local_team):
    return Shell(tmp_path, GREENROOM_API_KEY=local_team.key)


@pytest.mark.parametrize(
    ("messages", "status"),
    [
        (["Hi"], 0),
        (["Hi", "say not_met"], 1),
        (["say not_met", "say not_assessable"], 1),
        (["Hi", "say not_assessable"], 3),
    ],
)
def test_the_exit_status_tells_failed_from_ungraded(run, model, tmp_path, messages, status):
    model.script = judged_as_named
    assert run(write_suite(tmp_path, model.name, *messages)).status == status


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--repeats", "0"], "--repeats"),
        (["--json", "suite.yaml"], "already an input"),
        (["--json", "-", "--junit", "-"], "already an input or output"),
        (["--junit", "."], "not a file"),
        (["--server", "127.0.0.1"], "takes a URL"),
        (["--server", "http://127.0.0.1:port"], "takes a URL"),
    ],
)
def test_a_bad_call_gives_2_and_asks_no_model(run, model, tmp_path, monkeypatch, options, cause):
    monkeypatch.chdir(tmp_path)
    result = run(write_suite(tmp_path, model.name), *options)
    assert (result.status, result.out, model.asked) == (2, "", [])
    assert cause in result.err


@pytest.mark.parametrize("key", ["", "unknown-secret", "sécret", "two\nsecrets"])
def test_a_wrong_key_is_refused_and_not_shown(run, model, tmp_path, monkeypatch, key):
    monkeypatch.setenv("GREENROOM_API_KEY", key)
    result = run(write_suite(tmp_path, model.name))
    assert result.status == 2
    assert "key" in result.err
    assert "cret" not in result.err


@pytest.mark.parametrize("url", ["", "127.0.0.1:8000/v1"])
def test_a_run_without_a_usable_model_endpoint_says_what_to_set(greenroom, tmp_path, monkeypatch, url):
    monkeypatch.setenv("OPENAI_BASE_URL", url)
    result = greenroom("run", write_suite(tmp_path, "any"))
    assert result.status == 2
    assert "OPENAI_BASE_URL" in result.err


def test_a_service_names_every_setting_that_it_lacks(greenroom):
    result = greenroom("service", "gateway")
    assert result.status == 2
    assert all(f"GREENROOM_{name}" in result.err for name in ("MONGO_URL", "KAFKA_URL", "INTERNAL_KEY", "OPERATOR_KEY"))


def test_a_crash_never_looks_like_a_failed_test(greenroom, monkeypatch):
    monkeypatch.setattr("greenroom_cli.commands.run.read_suite", lambda *_: 1 / 0)
    result = greenroom("run", "suite.yaml")
    assert result.status == 2
    assert "ZeroDivisionError" in result.err


def test_json_on_standard_output_is_alone_there_and_has_the_promised_fields(run, model, tmp_path):
    model.script = judged_as_named

    result = run(write_suite(tmp_path, model.name, "Hi", "say not_met"), "--json", "-")

    summary, (_, failed) = result.report["run"], result.report["results"]
    assert summary["counts"] == {"passed": 1, "failed": 1, "not_assessable": 0, "error": 0, "not_run": 0}
    assert (summary["pass_rate"], summary["label"]) == (0.5, "cli")
    assert (failed["test_id"], failed["outcome"], failed["reason"]) == ("t1", "failed", None)
    assert [(turn["role"], turn["text"]) for turn in failed["transcript"]] == [
        ("customer", "say not_met"),
        ("agent", ANSWER),
    ]
    assert [(each["text"], each["verdict"], each["explanation"]) for each in failed["requirements"]] == [
        ("Is polite.", "not_met", "Scripted as not_met.")
    ]
    assert summary["id"] in result.err


def test_junit_is_readable_whatever_the_agent_answers(run, model, tmp_path):
    model.script, file = answering_unruly, tmp_path / "new folder" / "junit.xml"

    run(write_suite(tmp_path, model.name, "Hi", "say not_met", "say not_assessable"), "--junit", file)

    [suite] = JUnitXml.fromfile(str(file))
    assert (suite.name, suite.tests, suite.failures, suite.errors) == ("bakery", 3, 1, 1)
    assert [[type(fault) for fault in case.result] for case in suite] == [[], [Failure], [Error]]
    assert all("<b>&\ufffd[2J" in case.system_out for case in suite)


def test_the_table_says_why_and_shows_markup_and_escapes_as_text(run, model, tmp_path):
    model.script = answering_unruly

    shown = run(write_suite(tmp_path, model.name, "[bold]say not_met\x1b[H")).out

    for text in ("[bold]say not_met", "Is polite.", "Scripted as not_met.", "[/red] [link=x]a[/link] :smile:"):
        assert text in shown
    assert set(shown).isdisjoint("\x1b\x07\x08\u202e")


def test_a_pass_rate_says_when_it_leaves_cases_out(run, model, tmp_path):
    model.script = judged_as_named
    shown = run(write_suite(tmp_path, model.name, "Hi", "say not_assessable")).out
    assert "pass rate 100% of the 1 graded" in shown


def test_a_terminal_that_knows_only_ascii_still_gets_its_table(remote, local_stack, model, tmp_path):
    suite = write_suite(tmp_path, model.name, "Grüezi")
    result = remote.run("run", suite, "--server", local_stack.url, PYTHONIOENCODING="ascii")
    assert result.status == 0, result.err
    assert "Gr?ezi" in result.out


def test_ctrl_c_stops_the_run_and_still_reports_it(remote, local_stack, local_team, model, tmp_path):
    suite, gate = write_suite(tmp_path, model.name, "One", "Two"), model.hold()

    with remote.started("run", suite, "--server", local_stack.url, "--concurrency=1", "--json=-") as process:
        assert "Running" in process.stderr.readline()
        gate.wait_for(1)
        process.send_signal(signal.SIGINT)
        [agent] = local_team.client.agents()
        eventually(lambda: next(local_team.client.runs(agent.id, label="cli")).stop)
        gate.open()
        result = ended(process)

    assert result.status == 3
    assert [each["outcome"] for each in result.report["results"]] == ["error", "not_run"]


def test_a_changed_suite_ends_the_killed_run_first(remote, run, local_stack, local_team, model, tmp_path):
    gate = model.hold(when=lambda asked: asked.last == "Old")
    with remote.started("run", write_suite(tmp_path, model.name, "Old"), "--server", local_stack.url):
        gate.wait_for(1)

    result = run(write_suite(tmp_path, model.name, "New"), "--json", "-")

    new, old = local_team.client.runs(result.report["run"]["agent_id"], label="cli")
    assert (result.status, new.id) == (0, result.report["run"]["id"])
    assert (old.status, old.stop.mode, old.counts.error) == ("finished", "now", 1)
