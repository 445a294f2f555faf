"""The manual's examples are run, or else parsed, and its links are followed."""

import json
import os
import re
import runpy
import shlex
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
import yaml
from junitparser import JUnitXml
from markdown_it import MarkdownIt

from greenroom import CaseFinishedEvent, NewRun
from greenroom_cli.arguments import parser
from greenroom_cli.environment import read_settings
from greenroom_cli.stack.home import Home, write_private
from greenroom_cli.suites.suite import read_suite
from greenroom_common.settings import Settings
from tests import stacks
from tests.cli.commands import PATIENCE, Ended, Shell, is_setting
from tests.comparing.slips import WRONG, slipping
from tests.webhooks.receiving import FINISHED, Receiver

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
AGENT_MODEL, JUDGE_MODEL = "gpt-4.1-mini", "gpt-4.1"
# What installs, serves, takes minutes, has a blank to fill in, or would leave this machine.
CANNOT_RUN = re.compile(
    r"^[^#\n]*(\b(make|pip|python|docker|kubectl|mongodump|greenroom (demo|serve|service|admin))\b|\.\.\.|://)", re.M
)


@dataclass
class Block:
    page: Path
    language: str
    file_name: str
    text: str


def tokens(page):
    return MarkdownIt("commonmark").enable("table").parse(page.read_text())


def inline(page, kind):
    return [child for token in tokens(page) for child in token.children or () if child.type == kind]


BLOCKS = [
    Block(page, *token.info.partition(" ")[::2], token.content)
    for page in PAGES
    for token in tokens(page)
    if token.type == "fence"
]
FILES = {block.file_name: block.text for block in BLOCKS if block.file_name}


def examples(language):
    return [pytest.param(block.text, id=block.page.stem) for block in BLOCKS if block.language == language]


def scripts():
    """Each page's shell examples that can be run, as one script, since a reader pastes them in order."""
    runnable = [block for block in BLOCKS if block.language == "sh" and not CANNOT_RUN.search(block.text)]
    by_page = {page.stem: "".join(block.text for block in runnable if block.page == page) for page in PAGES}
    return [pytest.param(script, id=name) for name, script in by_page.items() if re.search("greenroom |curl ", script)]


@pytest.fixture(scope="module")
def local_stack(tmp_path_factory, mongo_url, models):
    """With a default judge and prices, as the manual tells an operator to set."""
    prices = json.dumps({name: {"call": "0.01"} for name in (AGENT_MODEL, JUDGE_MODEL)})
    environment = stacks.variables(mongo_url, models.url, judge_model=JUDGE_MODEL, prices=prices)
    with stacks.in_one_process(tmp_path_factory.mktemp("manual"), environment) as stack:
        yield stack


@pytest.fixture
def local_team(local_stack, models):
    with local_stack.team(stacks.Model(JUDGE_MODEL, models.url)) as team:
        yield team


@pytest.fixture
def receiver():
    with Receiver().serving() as server:
        yield server


@pytest.fixture
def paste(tmp_path, local_stack, local_team, receiver):
    """Runs a script among the manual's files, as if `greenroom serve` were up for this test's organisation."""
    if not (shutil.which("curl") and shutil.which("jq")):
        pytest.skip("The shell examples need curl and jq.")
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)
    (tmp_path / ".curlrc").write_text("fail-with-body\nnoproxy = *\n")
    environment = Shell(
        tmp_path,
        PATH=f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        CURL_HOME=str(tmp_path),
        GREENROOM_URL=local_stack.url,
        GREENROOM_API_KEY=local_team.key,
        GREENROOM_OPERATOR_KEY=stacks.OPERATOR_KEY,
        RECEIVER_URL=receiver.url,
        GITHUB_STEP_SUMMARY=str(tmp_path / "summary.md"),
    ).environment

    def run(script):
        done = subprocess.run(
            ["bash", "-euo", "pipefail", "-c", script],
            cwd=tmp_path,
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            timeout=PATIENCE,
        )
        return Ended(done.returncode, done.stdout, done.stderr)

    home = Home(Path(environment["GREENROOM_DATA_DIR"]))
    with home.owning():
        write_private(home.key_file, local_team.key)
        home.announce(local_stack.url, local_stack.settings)
        yield run


@pytest.mark.parametrize("text", examples("yaml"))
def test_every_suite_is_valid_and_a_hosted_one_runs(text, tmp_path, local_team):
    (tmp_path / "suite.yaml").write_text(text)
    suite = read_suite(tmp_path / "suite.yaml")
    assert suite.tests
    if suite.agent.endpoint is None:
        new = NewRun(label="manual", agent=suite.agent, tests=suite.tests)
        run = local_team.client.wait(local_team.client.start_run(local_team.agent(), new).id)
        assert run.counts.graded == len(suite.tests)


@pytest.mark.parametrize("code", examples("python"))
def test_every_program_runs(code, tmp_path, local_stack, local_team, monkeypatch, capsys):
    monkeypatch.setenv("GREENROOM_URL", local_stack.url)
    monkeypatch.setenv("GREENROOM_API_KEY", local_team.key)
    (tmp_path / "example.py").write_text(code)
    runpy.run_path(tmp_path / "example.py")
    assert "passed" in capsys.readouterr().out


@pytest.mark.parametrize("script", scripts())
def test_every_shell_example_that_can_be_run_succeeds(script, paste):
    ended = paste(script)
    assert ended.status == 0, ended.out + ended.err


def test_the_workflow_keeps_a_failing_baseline_and_stops_only_a_regression(paste, local_team, model, tmp_path):
    steps = yaml.safe_load(FILES["agent.yml"])["jobs"]["gate"]["steps"]
    record, gate = (step["run"] for step in steps if step.get("run", "").startswith("greenroom"))
    model.script = slipping
    local_team.http.put("/organisation/settings", json={"judge_model": model.name}).raise_for_status()

    def write_suite(folder, instructions):
        tests = [{"id": topic, "message": topic, "expectation": "Is polite."} for topic in ("hours", "nuts")]
        agent = {"name": "bakery", "model": model.name, "instructions": instructions}
        folder.mkdir(exist_ok=True)
        (folder / "suite.yaml").write_text(yaml.safe_dump({"agent": agent, "tests": tests}))

    write_suite(tmp_path / "base", "Slip on nuts")
    assert paste(record).status == 0
    write_suite(tmp_path, "Be kind. Slip on nuts")
    assert paste(gate).status == 0
    write_suite(tmp_path, "Slip on nuts. Slip on hours")
    assert paste(gate).status == 1

    summary = (tmp_path / "summary.md").read_text()
    assert "1 confirmed regression" in summary
    assert WRONG in summary
    assert JUnitXml.fromfile(str(tmp_path / "reports" / "junit.xml")).failures == 2


def test_a_webhook_registered_as_shown_is_verified_as_shown(paste, receiver, tmp_path):
    secret = paste(FILES["register.sh"]).report["secret"]
    assert paste("greenroom run suite.yaml").status == 0
    [arrival] = receiver.wait_for(1)

    given = {"secret": secret, "body": arrival.body, "headers": arrival.headers}
    assert runpy.run_path(tmp_path / "verify.py", given)["event"]["type"] == FINISHED


def test_the_event_that_is_shown_has_every_field_and_no_other():
    shown = FILES["event.json"]
    assert CaseFinishedEvent.model_validate_json(shown).model_dump(mode="json") == json.loads(shown)


@pytest.mark.parametrize("text", [each for each in examples("sh") if CANNOT_RUN.search(each.values[0])])
def test_every_other_shell_example_parses(text):
    subprocess.run(["bash", "-n"], input=text, text=True, check=True)
    commands = "|".join(subcommands(parser()))
    for call in re.findall(rf"\bgreenroom ((?:{commands})\b.*)", text.replace("\\\n", "")):
        parser().parse_args(shlex.split(call, comments=True))
    for target in re.findall(r"^make ([a-z-]+)", text, re.M):
        assert f"\n{target}:" in (ROOT / "Makefile").read_text()


@pytest.mark.parametrize("text", [each for each in examples("sh") if "export GREENROOM_" in each.values[0]])
def test_every_exported_setting_is_accepted(text, monkeypatch):
    for name in filter(is_setting, list(os.environ)):
        monkeypatch.delenv(name)
    exported = dict(re.findall(r"^export (GREENROOM_\w+)=('[^']*'|\S+)", text, re.M))
    for name, value in exported.items():
        monkeypatch.setenv(name, value.strip("'"))
    assert {f"GREENROOM_{name.upper()}" for name in read_settings().model_fields_set} == exported.keys()


def subcommands(command):
    return next((action.choices for action in command._actions if isinstance(action.choices, dict)), {})


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_every_command_in_the_text_exists_with_its_options(page):
    for call in (code.content for code in inline(page, "code_inline") if re.match("greenroom [a-z]", code.content)):
        command = parser()
        for word in call.split()[1:]:
            if word.startswith("--"):
                assert word in command._option_string_actions, call
            elif word.islower() and subcommands(command):
                command = subcommands(command)[word]


def test_every_setting_is_listed():
    listed = set(re.findall(r"`(?:GREENROOM_)?([A-Z_]+)`", (ROOT / "docs" / "settings.md").read_text()))
    assert {name.upper() for name in Settings.model_fields} - listed == set()


def anchors(page):
    parsed = tokens(page)
    titles = (parsed[place + 1].content for place, token in enumerate(parsed) if token.type == "heading_open")
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def links(page):
    targets = (link.attrs["href"].partition("#") for link in inline(page, "link_open"))
    return [((page.parent / (path or page.name)).resolve(), anchor) for path, _, anchor in targets if ":" not in path]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_every_link_leads_to_a_file_and_its_heading(page):
    assert [
        image.attrs["src"] for image in inline(page, "image") if not (page.parent / image.attrs["src"]).exists()
    ] == []
    assert [target for target, _ in links(page) if not target.exists()] == []
    assert [(target.name, anchor) for target, anchor in links(page) if anchor and anchor not in anchors(target)] == []


def test_the_readme_leads_to_every_page():
    readme, *others = PAGES
    assert {page.resolve() for page in others} - {target for target, _ in links(readme)} == set()
