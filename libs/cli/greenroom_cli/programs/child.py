"""Runs a program that never outlives this process."""

import os
import signal
import socket
import subprocess
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from greenroom_cli.programs.errors import ProgramError

GRACE_SECONDS = 20
LARGEST_LOG = 8 * 1024 * 1024

# The shell forks a watchdog and then becomes the program, so there is no moment without a watchdog.
# Only we hold the other end of its pipe: the read returns when we die, however we die. The watchdog
# is in the program's process group, which keeps that group's id from being reused while we signal it.
# A lock for the program arrives as standard output, so that the watchdog can let go of it by number.
_LAUNCHER = f"""
exec 3<&0 </dev/null
(
    trap '' TERM
    read -r _ <&3
    kill -TERM 0
    tenths=0
    while kill -0 $$ && [ $((tenths += 1)) -le {GRACE_SECONDS * 10} ]; do sleep 0.1; done
    kill -KILL 0
) >/dev/null 2>&1 &
exec "$@" 3<&- 4>&1 >&2
"""


class Child:
    def __init__(self, name: str, process: subprocess.Popen[bytes], log: Path) -> None:
        self.name = name
        self.pid = process.pid
        self.log = log
        self._process = process

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def wait_until(self, ready: Callable[[], object], seconds: float) -> None:
        """Return once `ready()` is true. Fail as soon as the program exits, or after `seconds`."""
        started = time.monotonic()
        while not ready():
            waited = time.monotonic() - started
            if not self.alive:
                raise self._failure(f"{self._ending()} before it was ready")
            if waited > seconds:
                raise self._failure(f"was not ready after {seconds:g} seconds")
            time.sleep(min(0.005 + waited / 100, 0.1))

    def wait_for_success(self) -> None:
        if self._process.wait() != 0:
            raise self._failure(self._ending())

    def wait_for_end(self, seconds: float) -> int | None:
        """The exit status, or None if the program is still running after `seconds`."""
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(seconds)
        return self._process.returncode

    def send_signal(self, number: signal.Signals) -> None:
        self._process.send_signal(number)

    def terminate(self) -> None:
        """Ask the program to stop, without waiting for it."""
        self._process.terminate()

    def kill(self) -> None:
        """End the program as a crash would."""
        self._process.kill()
        self._process.wait()

    def _ending(self) -> str:
        status = self._process.returncode
        if status < 0:
            return f"was ended by signal {-status} ({signal.strsignal(-status)})"
        return f"exited with status {status}"

    def _failure(self, what_happened: str) -> ProgramError:
        return ProgramError(f"{self.name} {what_happened}. Its log, {self.log}, ends:\n{_tail(self.log)}")


@contextmanager
def child(
    command: Sequence[str | Path],
    log: Path,
    env: Mapping[str, str] | None = None,
    *,
    cwd: Path | None = None,
    lock: int | None = None,
) -> Iterator[Child]:
    """Run `command` for the length of the block, with `env` added to our environment.

    Its output replaces `log`, and the last start's is kept beside it. The program inherits the
    descriptor `lock`, which therefore stays locked for as long as it lives.
    """
    name = Path(command[0]).name
    try:
        process = _start(command, log, env or {}, cwd, lock)
    except OSError as error:
        raise ProgramError(f"Could not start {name}: {error}") from error
    stopped = threading.Event()
    try:
        threading.Thread(target=_limit_size, args=(log, stopped), daemon=True).start()
        yield Child(name, process, log)
    finally:
        stopped.set()
        _stop(process)


def free_ports(count: int) -> list[int]:
    """All are held until the last is chosen, so no two are the same."""
    with ExitStack() as probes:
        return [probes.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)]


def free_port() -> int:
    return free_ports(1)[0]


def _start(
    command: Sequence[str | Path], log: Path, env: Mapping[str, str], cwd: Path | None, lock: int | None
) -> subprocess.Popen[bytes]:
    log.parent.mkdir(parents=True, exist_ok=True)
    with suppress(FileNotFoundError):
        log.replace(f"{log}.previous")
    with log.open("ab") as output:
        return subprocess.Popen(
            ["/bin/sh", "-c", _LAUNCHER, "greenroom", *command],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL if lock is None else lock,
            stderr=output,
            env={**os.environ, **env},
            cwd=cwd,
            # Ctrl-C must reach only us: we still need the program while we shut down.
            start_new_session=True,
        )


def _stop(process: subprocess.Popen[bytes]) -> None:
    assert process.stdin is not None
    # If a second Ctrl-C cuts this short, closing the pipe leaves the rest to the watchdog.
    with process.stdin:
        process.terminate()
        with suppress(subprocess.TimeoutExpired):
            process.wait(GRACE_SECONDS)
        with suppress(ProcessLookupError, PermissionError):  # macOS refuses a group of zombies
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def _limit_size(log: Path, stopped: threading.Event) -> None:
    while not stopped.wait(60):
        with suppress(OSError):
            if log.stat().st_size > LARGEST_LOG:
                Path(f"{log}.previous").write_bytes(log.read_bytes())
                os.truncate(log, 0)  # the program appends, so it carries on from the top


def _tail(log: Path) -> str:
    try:
        lines = log.read_text(errors="replace").splitlines()
    except OSError as error:
        return f"  (unreadable: {error})"
    return "\n".join(f"  {line[:400]}" for line in lines[-20:]) or "  (nothing)"
