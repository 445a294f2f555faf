import json

import pytest
import yaml
from markdown_it import MarkdownIt

from tests.comparing.slips import RIGHT, WRONG, answering, instructions, slipping

GATE = ("--fail-on", "regression")
MARKUP = "@team <img src=x> [link](x) | `tick` ``` </details>\n```\n# title"


@pytest.fixture
def suite(tmp_path, model):
    model.script = slipping

    def write(*topics, slips=()):
        agent = {"name": "bakery", "model": model.name, "instructions": instructions(*slips)}
        tests = [{"id": topic.split()[0], "message": topic, "expectation": "Is polite."} for topic in topics]
        path = tmp_path / "suite.yaml"
        path.write_text(yaml.safe_dump({"agent": agent, "tests": tests}))
        return path

    return write


@pytest.fixture
def remotely(run, greenroom, local_stack):
    return lambda *arguments: greenroom(*arguments, "--server", local_stack.url)


@pytest.mark.parametrize(
    ("topics", "slips", "status"),
    [
        pytest.param(["hours", "nuts"], ["nuts"], 0, id="failed before too"),
        pytest.param(["hours", "nuts"], [], 0, id="improved"),
        pytest.param(["hours", "nuts"], ["hours", "nuts"], 1, id="regressed"),
        pytest.param(["hours", "cakes"], ["cakes"], 1, id="a new test fails"),
        pytest.param(["hours late"], ["hours late"], 1, id="a modified test fails"),
        pytest.param(["hours", "riddles"], [], 3, id="ungraded"),
    ],
)
def test_the_gate_fails_only_on_what_the_change_broke(run, suite, topics, slips, status):
    first = run(suite("hours", "nuts", slips=["nuts"]), *GATE)

    assert (first.status, "Nothing was compared" in first.err) == (3, True)
    assert run(suite(*topics, slips=slips), *GATE).status == status


@pytest.mark.parametrize(("retests", "status"), [([], 0), (["riddles"] * 4, 3)], ids=["noise", "not retested"])
def test_the_gate_passes_a_flip_only_if_it_could_be_retested(run, suite, model, retests, status):
    run(suite("hours"))
    model.script = answering(WRONG, *retests)

    result = run(suite("hours"), *GATE, "--json", "-")

    assert (result.status, result.report["comparison"]["unconfirmed"]) == (status, ["hours"])


def test_a_report_file_is_a_baseline_and_can_be_compared(run, suite, greenroom, tmp_path):
    before, after, summary = tmp_path / "main.json", tmp_path / "pr.json", tmp_path / "summary.md"
    run(suite("hours", "nuts"), "--json", before)
    before.write_text(before.read_text().replace(json.loads(before.read_text())["run"]["id"], "run_elsewhere"))

    result = run(
        suite("hours", "nuts", slips=["hours"]), "--baseline", before, *GATE, "--json", after, "--markdown", summary
    )

    assert (result.status, json.loads(after.read_text())["comparison"]["regressed"]) == (1, ["hours"])
    compared = greenroom("compare", before, after)
    assert compared.status == 1
    for shown in (result.out, summary.read_text(), compared.out):
        for words in ("1 confirmed regression", "+Slip on hours", "Met 1/1 before, 0/1 now", RIGHT, WRONG, "opinion"):
            assert words in shown


def test_a_file_that_is_no_report_is_refused_before_anything_runs(run, suite, model, tmp_path):
    (tmp_path / "other.json").write_text("{}")
    for name in ("other.json", "missing.json"):
        result = run(suite("hours"), "--baseline", tmp_path / name)
        assert (result.status, name in result.err, model.asked) == (2, True, [])


def test_compare_runs_nothing_and_so_confirms_no_single_flip(run, suite, remotely, model):
    ids = [run(suite("hours", slips=slips), "--json", "-").report["run"]["id"] for slips in ([], ["hours"])]
    model.asked.clear()

    result = remotely("compare", *ids, "--json", "-")

    assert (result.status, result.report["unconfirmed"], model.asked) == (0, ["hours"], [])


def test_in_markdown_a_users_text_stays_text(run, suite, model, tmp_path):
    topics, summary = [f"hours {MARKUP}", f"nuts {MARKUP}"], tmp_path / "summary.md"
    model.script = lambda asked: f"{slipping(asked)} {MARKUP}" if asked.purpose == "agent" else slipping(asked)
    run(suite(*topics, slips=topics[1:]))

    run(suite(*topics, slips=topics), "--baseline", "last", "--markdown", summary)

    tokens = [each for block in MarkdownIt().parse(summary.read_text()) for each in block.children or [block]]
    holders = {each.type for each in tokens if any(word in each.content for word in ("@team", "img", "title"))}
    assert holders == {"code_inline", "fence"}


def test_a_run_is_judged_again_and_marked_from_the_command_line(run, suite, remotely, model):
    run_id = run(suite("hours"), "--json", "-").report["run"]["id"]

    again = remotely("rejudge", run_id, "--model", f"{model.name}:other", "--json", "-")
    marked = remotely("mark", run_id, 0, 0, "wrong")

    assert (again.status, again.report["run"]["rejudges"], len(model.calls("agent"))) == (0, run_id, 1)
    assert (marked.status, marked.out) == (0, "The verdict met is marked wrong.\n")
    assert "1 (100% of the bad answers)" in remotely("measure-judge").out


def labelled(path, *rows):
    asked = [{"role": "Customer ", "text": "Hi"}]
    lines = (
        {"conversation": asked, "answer": answer, "requirements": [{"text": "Is polite.", "label": label}]}
        for answer, label in rows
    )
    path.write_text("\n".join(map(json.dumps, lines)))
    return path


def test_measure_judge_holds_the_verdicts_against_the_labels(remotely, model, tmp_path):
    model.script = slipping
    rows = [(RIGHT, "met"), (RIGHT, "met"), (WRONG, "not_met"), (RIGHT, "Not met")]

    result = remotely("measure-judge", labelled(tmp_path / "labels.jsonl", *rows), "--json", "-")

    [found] = result.report["agreement"]
    assert (result.status, found["balanced_accuracy"], found["kappa"], found["false_passes"]) == (0, 0.75, 0.5, 1)


def test_a_bad_label_is_named_by_its_line(remotely, model, tmp_path):
    result = remotely("measure-judge", labelled(tmp_path / "labels.jsonl", (RIGHT, "met"), (RIGHT, "maybe")))
    assert (result.status, "labels.jsonl:2: requirements[0].label" in result.err, model.asked) == (2, True, [])
