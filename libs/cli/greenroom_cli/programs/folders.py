"""Folders that one user, and one server at a time, may use."""

import fcntl
import os
import stat
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from greenroom_cli.programs.child import GRACE_SECONDS
from greenroom_cli.programs.errors import ProgramError


def make_private(folder: Path) -> None:
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        found = folder.lstat()
        if not stat.S_ISDIR(found.st_mode) or found.st_uid != os.geteuid():
            raise ProgramError(f"{folder} is a link or belongs to another user. Move it away and try again.")
        folder.chmod(0o700)
    except OSError as error:
        raise ProgramError(f"Could not make {folder} a private folder: {error}") from error


@contextmanager
def claim(folder: Path) -> Iterator[int]:
    """Hold `folder` for one server. Yields a descriptor for that server to inherit.

    An owner that is alive is refused at once. The server of an owner that was killed still holds the
    inherited lock while it shuts down, and is waited for.
    """
    make_private(folder)
    with _locked(folder / "owner.lock", 1), _locked(folder / "server.lock", GRACE_SECONDS * 2) as descriptor:
        yield descriptor


@contextmanager
def _locked(path: Path, seconds: float) -> Iterator[int]:
    deadline = time.monotonic() + seconds
    with path.open("a") as file:
        while not _try_lock(file.fileno()):
            if time.monotonic() > deadline:
                raise ProgramError(
                    f"Another Greenroom command is using {path.parent}. Stop it, or choose another folder."
                )
            time.sleep(0.01)
        yield file.fileno()


def _try_lock(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
