import subprocess
import sys
from pathlib import Path

import pytest
from uv import find_uv_bin

from tests.cli.commands import Shell, write_suite

CHECKOUT = Path(__file__).parents[2]


def uv(*arguments, cwd):
    done = subprocess.run([find_uv_bin(), *arguments], cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def wheel(folder):
    uv("build", "--wheel", "--out-dir", folder, CHECKOUT, cwd=folder)
    [built] = folder.glob("*.whl")
    return built


def git_url(_):
    if not (CHECKOUT / ".git").exists():
        pytest.skip("this copy is not a git checkout")
    return f"git+{CHECKOUT.as_uri()}"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_installed_outside_the_checkout_it_runs_a_suite(source, model, tmp_path):
    programs = tmp_path / "venv" / "bin"
    uv("venv", "--python", sys.executable, programs.parent, cwd=tmp_path)
    pinned = ("--constraints", CHECKOUT / "requirements.lock")
    uv("pip", "install", "--python", programs / "python", *pinned, source(tmp_path), cwd=tmp_path)
    shell = Shell(tmp_path, [programs / "greenroom"], OPENAI_BASE_URL=model.url)

    result = shell.run("run", write_suite(tmp_path, model.name))

    assert result.status == 0, result.err
    assert "1 passed" in result.out
    assert list(programs.parent.glob("lib/*/site-packages/greenroom_cli/example/bakery.yaml"))
