"""The manual's examples are run, and its links are followed."""

import re
import runpy
from pathlib import Path

import pytest

from greenroom import NewRun
from greenroom_cli.suites.suite import read_suite

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(language):
    return [
        pytest.param(code, id=f"{page.stem}-{number}")
        for page in PAGES
        for number, code in enumerate(re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL))
    ]


@pytest.mark.parametrize("text", examples("yaml"))
def test_every_suite_in_the_manual_is_valid_and_a_hosted_one_runs(text, tmp_path, local_team):
    (tmp_path / "suite.yaml").write_text(text)
    suite = read_suite(tmp_path / "suite.yaml")
    assert suite.tests
    if suite.agent.endpoint is None:
        new = NewRun(label="manual", agent=suite.agent, tests=suite.tests)
        run = local_team.client.wait(local_team.client.start_run(local_team.agent(), new).id)
        assert run.counts.graded == len(suite.tests)


@pytest.mark.parametrize("code", examples("python"))
def test_every_program_in_the_manual_runs(code, tmp_path, local_stack, local_team, monkeypatch, capsys):
    monkeypatch.setenv("GREENROOM_URL", local_stack.url)
    monkeypatch.setenv("GREENROOM_API_KEY", local_team.key)
    (tmp_path / "example.py").write_text(code)
    runpy.run_path(tmp_path / "example.py")
    assert "passed" in capsys.readouterr().out


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_every_link_leads_to_a_file(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
