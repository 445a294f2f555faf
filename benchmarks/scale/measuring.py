import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Literal

import psutil

from benchmarks.harness import timed

Interface = Literal["API", "client", "command line", "console"]
Action = Callable[[], object]
"""It returns whether it did its work."""

SAMPLE_SECONDS = 0.01


@dataclass(frozen=True)
class Reading:
    action: str
    interface: Interface
    seconds: float
    megabytes: float


def require(done: object, action: str) -> None:
    if not done:
        raise SystemExit(f"This did not do its work: {action}")


def measure(name: str, interface: Interface, action: Action, times: int, pid: int) -> Reading:
    """The median time, and the most memory that this process had meanwhile."""
    with _sampling(psutil.Process(pid)) as resident:
        seconds = timed(lambda: require(action(), name), times)
    return Reading(name, interface, seconds, max(resident) / 1e6)


@contextmanager
def _sampling(process: psutil.Process) -> Iterator[list[int]]:
    resident, ended = [process.memory_info().rss], threading.Event()

    def sample() -> None:
        with suppress(psutil.NoSuchProcess):
            while not ended.wait(SAMPLE_SECONDS):
                resident.append(process.memory_info().rss)

    sampler = threading.Thread(target=sample)
    sampler.start()
    try:
        yield resident
    finally:
        ended.set()
        sampler.join()
