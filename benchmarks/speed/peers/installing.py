"""Installs the peers in the user's cache, once. No code of theirs runs here, since this step has a network."""

import os
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from uv import find_uv_bin

from greenroom_cli.programs.cache import cached
from greenroom_cli.programs.child import child
from greenroom_cli.programs.conda import install as install_from_conda

NODE = "26.10.0"
PROMPTFOO = "0.126.0"
DEEPEVAL = "4.3.1"


def node() -> Path:
    """Never the machine's own, whose version would change promptfoo's figures."""
    return cached(f"node-{NODE}", "Node", lambda to: install_from_conda("node", [f"nodejs =={NODE}"], to)) / "bin/node"


def promptfoo() -> Path:
    def install(folder: Path) -> None:
        path = os.pathsep.join([str(node().parent), *os.get_exec_path()])
        options = ["--ignore-scripts", "--no-audit", "--no-fund", f"--prefix={folder}"]
        _run([node().with_name("npm"), "install", *options, f"promptfoo@{PROMPTFOO}"], folder, {"PATH": path})

    return cached(f"promptfoo-{PROMPTFOO}", "promptfoo", install) / "node_modules/.bin/promptfoo"


def deepeval_python() -> Path:
    def install(folder: Path) -> None:
        uv = [find_uv_bin(), "--no-config"]
        _run([*uv, "venv", f"--python={sys.executable}", "venv"], folder)
        options = ["--python=venv/bin/python", "--compile-bytecode", "--only-binary=:all:"]
        _run([*uv, "pip", "install", *options, f"deepeval=={DEEPEVAL}", "openai[aiohttp]", "uvloop"], folder)

    return cached(f"deepeval-{DEEPEVAL}", "DeepEval", install) / "venv/bin/python"


def _run(command: Sequence[str | Path], folder: Path, variables: Mapping[str, str] | None = None) -> None:
    with child(command, folder / "install.log", variables, cwd=folder) as installer:
        installer.wait_for_success()
