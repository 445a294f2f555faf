"""The user's cache folder, where each download is made once."""

import os
import shutil
import sys
from collections.abc import Callable
from pathlib import Path

import platformdirs
lazy from filelock import FileLock, Timeout

from greenroom_cli.programs.errors import ProgramError


def cache_folder() -> Path:
    chosen = os.environ.get("GREENROOM_CACHE_DIR")
    return Path(chosen).expanduser().resolve() if chosen else platformdirs.user_cache_path("greenroom")


def cached(name: str, what: str, fill: Callable[[Path], None]) -> Path:
    """Return the cache's folder `name`, which `fill` fills unless an earlier call finished doing so.

    The folder is filled in place and marked afterwards: installed programs know their own path, so
    they would not survive a rename.
    """
    folder = cache_folder() / name
    if (folder / ".complete").exists():
        return folder
    try:
        _fill_once(folder, what, fill)
    except OSError as error:
        raise ProgramError(
            f"Could not install {what} in {folder}: {error}\n"
            "Free some disk space, or set GREENROOM_CACHE_DIR to a folder that you can write to."
        ) from error
    return folder


def _fill_once(folder: Path, what: str, fill: Callable[[Path], None]) -> None:
    folder.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(f"{folder}.lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        print(f"Waiting for another command to install {what}...", file=sys.stderr)
        lock.acquire()
    try:
        if (folder / ".complete").exists():
            return
        if folder.exists():
            shutil.rmtree(folder)  # what an interrupted attempt left
        folder.mkdir()
        print(f"Installing {what} in {folder} (first use only)...", file=sys.stderr)
        fill(folder)
        (folder / ".complete").touch()
    finally:
        lock.release()
