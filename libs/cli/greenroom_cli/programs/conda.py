"""Finds a program on this machine, or installs it from conda-forge."""

import asyncio
import hashlib
import platform
import re
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
lazy from concurrent.futures import ThreadPoolExecutor

lazy import rattler

from greenroom_cli.programs.cache import cache_folder, cached
from greenroom_cli.programs.errors import ProgramError

OLDEST_VERSIONS = {"mongod": (7, 0), "java": (17, 0), "mvn": (3, 6), "ollama": (0, 12)}


def locate(binary: str, specs: Sequence[str]) -> Path:
    """Return a suitable `binary` from PATH, or else the one in the conda-forge packages `specs`."""
    installed = shutil.which(binary)
    if installed and _is_suitable(installed, OLDEST_VERSIONS.get(binary)):
        return Path(installed).absolute()
    # Machines of different kinds can share a home folder.
    digest = hashlib.sha256(repr((sys.platform, platform.machine(), sorted(specs))).encode()).hexdigest()
    prefix = cached(f"{binary}-{digest[:8]}", binary, lambda folder: install(binary, specs, folder))
    return prefix / "bin" / binary


def _is_suitable(program: str, oldest: tuple[int, int] | None) -> bool:
    if oldest is None:
        return True
    try:
        # macOS has a `java` that only says there is no Java, and fails.
        answer = subprocess.run(
            [program, "--version"], capture_output=True, text=True, errors="replace", timeout=30, check=True
        )
    except OSError, subprocess.SubprocessError:
        return False
    version = re.search(r"[ v](\d+)(?:\.(\d+))?", answer.stdout)
    return version is not None and (int(version[1]), int(version[2] or 0)) >= oldest


def install(binary: str, specs: Sequence[str], prefix: Path) -> None:
    try:
        _run_installer(specs, prefix)
    except Exception as error:  # rattler's errors have no common base
        raise ProgramError(
            f"Could not install {', '.join(specs)} from conda-forge: {str(error).strip()}\n"
            f"Check your network connection and try again, or install {binary} yourself and put it on PATH."
        ) from error
    if not (prefix / "bin" / binary).exists():
        raise ProgramError(f"{', '.join(specs)} has no {binary}. Install it yourself and put it on PATH.")


def _run_installer(specs: Sequence[str], prefix: Path) -> None:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:
        # A thread can run only one event loop.
        with ThreadPoolExecutor(1) as pool:
            return pool.submit(_run_installer, specs, prefix).result()
    return asyncio.run(_solve_and_download(specs, prefix))


async def _solve_and_download(specs: Sequence[str], prefix: Path) -> None:
    downloads = cache_folder() / "downloads"
    records = await rattler.solve(
        ["conda-forge"],
        specs,
        gateway=rattler.Gateway(cache_dir=downloads / "index"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(records, prefix, cache_dir=downloads / "packages", show_progress=sys.stderr.isatty())
