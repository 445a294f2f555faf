"""Where a command's results go."""

import os
import sys
from argparse import Namespace
from collections.abc import Callable, Iterable
from functools import cached_property
from pathlib import Path

from pydantic import BaseModel
lazy from rich.console import Console  # `check` does without it

from greenroom_cli.errors import UsageError

STANDARD_OUTPUT = "-"
_OPTIONS = ("json", "junit", "markdown", "output")


class Outputs:
    """Made before any work, so that a wrong path does not cost a run."""

    def __init__(self, arguments: Namespace, inputs: Iterable[Path | None] = ()) -> None:
        self._targets = {name: target for name in _OPTIONS if (target := getattr(arguments, name, None))}
        taken = {path.resolve() for path in inputs if path}
        for name, target in self._targets.items():
            path = Path(target).resolve()
            if path in taken:
                raise UsageError(f"--{name} {target}: that is already an input or output of this command.")
            taken.add(path)
            if target != STANDARD_OUTPUT:
                path.parent.mkdir(parents=True, exist_ok=True)
                if path.is_dir() or not os.access(path if path.exists() else path.parent, os.W_OK):
                    raise UsageError(f"--{name} {target}: that is not a file that can be written.")

    @cached_property
    def console(self) -> Console:
        """For people. It gives way to an output that goes to standard output."""
        stream = sys.stderr if STANDARD_OUTPUT in self._targets.values() else sys.stdout
        return Console(file=stream, highlight=False, markup=False, width=None if stream.isatty() else 120)

    def write(self, name: str, content: Callable[[], bytes]) -> None:
        """Does nothing unless this output was asked for."""
        if self._targets.get(name) == STANDARD_OUTPUT:
            sys.stdout.buffer.write(content())
            sys.stdout.buffer.flush()
        elif name in self._targets:
            Path(self._targets[name]).write_bytes(content())

    def write_json(self, document: BaseModel) -> None:
        self.write("json", lambda: f"{document.model_dump_json(indent=2)}\n".encode())
