"""Runs the command line as a user does: in a process of its own, or, where that is not the point, in this one."""

import json
import os
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import dataclass

import yaml

from tests.support import eventually

PATIENCE = 120


@dataclass
class Ended:
    status: int
    out: str
    err: str

    @property
    def report(self):
        return json.loads(self.out)


def is_setting(name):
    return name.startswith(("OPENAI_", "GREENROOM_")) and name != "GREENROOM_CACHE_DIR"


def write_suite(folder, model_name, *messages):
    tests = [{"id": f"t{n}", "message": text, "expectation": "Is polite."} for n, text in enumerate(messages or ["Hi"])]
    path = folder / "suite.yaml"
    path.write_text(yaml.safe_dump({"agent": {"name": "bakery", "model": model_name}, "tests": tests}))
    return path


class Shell:
    """A user's shell, with only these settings."""

    def __init__(self, folder, program=(sys.executable, "-m", "greenroom_cli"), **settings):
        self.folder, self.program = folder, program
        inherited = {name: value for name, value in os.environ.items() if not is_setting(name) and name != "PYTHONPATH"}
        self.environment = {**inherited, "GREENROOM_DATA_DIR": str(folder / "data"), **settings}

    @contextmanager
    def started(self, *arguments, stderr=subprocess.PIPE, **settings):
        with subprocess.Popen(
            [*self.program, *arguments],
            cwd=self.folder,
            env=self.environment | settings,
            stdout=subprocess.PIPE,
            stderr=stderr,
            encoding="utf-8",
        ) as process:
            try:
                yield process
            finally:
                process.kill()

    def run(self, *arguments, **settings):
        with self.started(*arguments, **settings) as process:
            return ended(process)

    @contextmanager
    def serving(self, *options, **settings):
        log = self.folder / "serve.log"
        with log.open("w") as file, self.started("serve", "--port=0", *options, stderr=file, **settings) as process:
            eventually(lambda: "is serving at" in log.read_text() or process.poll() is not None, PATIENCE)
            assert process.poll() is None, log.read_text()
            yield
            process.terminate()
            assert ended(process).status == 0, log.read_text()


def ended(process):
    out, err = process.communicate(timeout=PATIENCE)
    return Ended(process.returncode, out, err)
