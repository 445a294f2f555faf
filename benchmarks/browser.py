"""A real Chromium, for tests and benchmarks."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from filelock import FileLock
from playwright.sync_api import Browser, sync_playwright

from greenroom_cli.programs.cache import cache_folder

_QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@contextmanager
def chromium() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        cache_folder().mkdir(parents=True, exist_ok=True)
        with FileLock(cache_folder() / "chromium.lock"):  # tests run side by side, and one installs for all
            program = _program()
        yield playwright.chromium.launch(executable_path=program, args=_QUIET)


def _program() -> str | None:
    """One on the PATH, else the system's package, else Playwright's own."""
    if found := next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None):
        return found
    if os.geteuid() == 0 and shutil.which("apt-get"):
        subprocess.run(["apt-get", "update", "-qq"], check=True)
        subprocess.run(["apt-get", "install", "-qq", "--no-install-recommends", "chromium"], check=True)
        return shutil.which("chromium")
    subprocess.run([sys.executable, "-m", "playwright", "install", "chromium"], check=True)
    return None
