"""Times a peer's command from its start to its exit. This is the only place where one is run."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from benchmarks.speed.isolation import isolated
from benchmarks.speed.metering import command_cost
from benchmarks.speed.samples import Sample
from benchmarks.speed.tallying import Model
from benchmarks.speed.work import WARM_UP, Outcomes, Work
from benchmarks.speed.workloads import Workload

CONCURRENCY = 64


@dataclass(frozen=True)
class Invocation:
    command: Sequence[str | Path]
    variables: Mapping[str, str]
    outcomes: Callable[[], Outcomes]


@dataclass(frozen=True)
class Peer:
    name: str
    prepare: Callable[[Work, Path], Invocation]
    """Writes the work into a folder."""


def time_a_peer(peer: Peer, workloads: Sequence[Workload], folder: Path, model: Model) -> Iterator[Sample]:
    """Workloads with the same work share a timing. The folder lasts for all rounds, as a user's would."""
    if not isolated():
        raise RuntimeError(f"{peer.name} may run only in a network namespace that has nothing but loopback.")
    home = folder / peer.name
    if not home.exists():
        home.mkdir()
        _time(peer, WARM_UP, home, model)
    for work in dict.fromkeys(workload.work for workload in workloads):
        sample = _time(peer, work, home, model)
        yield from (sample.model_copy(update={"workload": each.name}) for each in workloads if each.work == work)


def _time(peer: Peer, work: Work, home: Path, model: Model) -> Sample:
    invocation = peer.prepare(work, home)
    variables = {"HOME": str(home), "OPENAI_BASE_URL": model.url, "OPENAI_API_KEY": "scripted", **invocation.variables}
    model.begin(work.latency_ms)
    cost = command_cost(invocation.command, variables, home / "output")
    tally = model.tally()
    work.check(peer.name, invocation.outcomes(), tally.calls)
    return Sample(workload="", tool=peer.name, run="command", cost=cost, tally=tally)
