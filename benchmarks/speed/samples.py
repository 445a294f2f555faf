"""What one timing records."""

from pydantic import BaseModel


class Pace(BaseModel):
    """How the stand-in answers."""

    latency_ms: float = 0
    hold_until_open: int = 0
    """No call is answered until this many are open at once."""


class Tally(BaseModel):
    """What the stand-in saw. It counts open calls only when they have a latency."""

    calls: dict[str, int] = {}
    most_open: int = 0
    most_open_after: float = 0


class Use(BaseModel):
    cpu_seconds: float = 0
    peak_megabytes: float = 0


class Cost(Use):
    """Of a whole process tree. Its peak is the highest sum at one moment."""

    seconds: float = 0
    processes: dict[str, Use] = {}
    """A running stack's, by name."""


class Sample(BaseModel):
    workload: str
    tool: str
    run: str
    """Which kind of run this is, such as a suite's first. Medians never mix kinds."""
    cost: Cost
    tally: Tally = Tally()
    seconds_of_the_calls: float | None = None
