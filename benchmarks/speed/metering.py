"""The time, CPU and memory of a whole process tree."""

import os
import resource
import signal
import subprocess
import threading
import time
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from benchmarks.speed.samples import Cost, Use
from benchmarks.speed.work import WorkNotDone

LONGEST_SECONDS = 300
MEGABYTE = 10**6

Tree = Mapping[psutil.Process, str]


def command_cost(
    command: Sequence[str | Path], variables: Mapping[str, str], output: Path, statuses: Collection[int] = (0,)
) -> Cost:
    """From its start to its exit, in the folder of `output`. The kernel adds up the CPU of all that it waited for."""
    errors = output.with_suffix(".errors")
    with output.open("wb") as out, errors.open("wb") as err, _time_limit():
        cpu, started = _cpu_of_ended_children(), time.perf_counter()
        process = subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=out,
            stderr=err,
            cwd=output.parent,
            env={**os.environ, **variables},
        )
        try:
            with _MemoryWatch(lambda: dict.fromkeys(_family(process.pid), "command")) as memory:
                status = process.wait()
                seconds = time.perf_counter() - started
        finally:
            process.kill()
            process.wait()
    if status not in statuses:
        said = (output.read_text(errors="replace") + errors.read_text(errors="replace"))[-2000:]
        raise WorkNotDone(f"`{' '.join(map(str, command))}` exited with status {status}. Its output ends:\n{said}")
    return Cost(seconds=seconds, cpu_seconds=_cpu_of_ended_children() - cpu, peak_megabytes=memory.peak)


@contextmanager
def stack_cost(pid: int) -> Iterator[Cost]:
    """Of the server `pid`, all that it has started, and this process as its client. Filled in as the block ends."""
    tree = {**{process: _name(process) for process in _family(pid)}, psutil.Process(): "client"}
    cost = Cost()
    with _time_limit(), _MemoryWatch(lambda: tree) as memory:
        before, started = _cpu_by_name(tree), time.perf_counter()
        yield cost
        cost.seconds = time.perf_counter() - started
        cpu = {name: seconds - before[name] for name, seconds in _cpu_by_name(tree).items()}
    cpu["client"] = max(0, cpu["client"] - memory.own_cpu_seconds)
    cost.cpu_seconds, cost.peak_megabytes = sum(cpu.values()), memory.peak
    cost.processes = {name: Use(cpu_seconds=cpu[name], peak_megabytes=memory.peaks[name]) for name in cpu}


class _MemoryWatch(threading.Thread):
    """Samples resident memory: often at first, for short commands, and then ten times a second."""

    def __init__(self, find: Callable[[], Tree]) -> None:
        super().__init__(daemon=True)
        self._find = find
        self._ended = threading.Event()
        self.peak = self.own_cpu_seconds = 0.0
        self.peaks: dict[str, float] = {}

    def __enter__(self) -> _MemoryWatch:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._ended.set()
        self.join()

    def run(self) -> None:
        tree, pause = self._find(), 0.01
        self._sample(tree)
        found_at = time.monotonic()
        while not self._ended.wait(pause):
            if time.monotonic() - found_at > 0.5:  # finding children reads the whole process table
                tree, found_at = self._find(), time.monotonic()
            self._sample(tree)
            pause = min(pause * 1.1, 0.1)
        self.own_cpu_seconds = time.thread_time()

    def _sample(self, tree: Tree) -> None:
        resident = Counter(dict.fromkeys(tree.values(), 0))
        for process, name in tree.items():
            with suppress(psutil.NoSuchProcess):
                resident[name] += process.memory_info().rss
        self.peak = max(self.peak, resident.total() / MEGABYTE)
        self.peaks = {name: max(self.peaks.get(name, 0), size / MEGABYTE) for name, size in resident.items()}


def _family(pid: int) -> list[psutil.Process]:
    with suppress(psutil.NoSuchProcess):
        root = psutil.Process(pid)
        return [root, *root.children(recursive=True)]
    return []


def _name(process: psutil.Process) -> str:
    """The watchdogs of a stack's programs count with `serve`, which started them."""
    match process.cmdline():
        case [_, "-m", "greenroom_cli", "service", service, *_]:
            return service
        case _:
            return {"mongod": "mongod", "java": "Kafka"}.get(process.name(), "serve")


def _cpu_by_name(tree: Tree) -> dict[str, float]:
    seconds = dict.fromkeys(tree.values(), 0.0)
    for process, name in tree.items():
        try:
            times = process.cpu_times()
        except psutil.NoSuchProcess:
            raise WorkNotDone(f"The stack's process `{name}` ended while it was being timed.") from None
        seconds[name] += times.user + times.system
    return seconds


def _cpu_of_ended_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


@contextmanager
def _time_limit() -> Iterator[None]:
    def give_up(*_: object) -> None:
        raise WorkNotDone(f"A timing had not ended after {LONGEST_SECONDS} seconds.")

    previous = signal.signal(signal.SIGALRM, give_up)
    signal.alarm(LONGEST_SECONDS)
    try:
        yield
    finally:
        signal.alarm(0)
        signal.signal(signal.SIGALRM, previous)
