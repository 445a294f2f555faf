"""The tools take turns, and only one is alive at a time."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from benchmarks import harness
from benchmarks.speed.commands import time_the_commands
from benchmarks.speed.peers.timing import Peer, time_a_peer
from benchmarks.speed.samples import Sample
from benchmarks.speed.served import time_a_stack
from benchmarks.speed.tallying import stand_in
from benchmarks.speed.workloads import Place, Workload


def take_turns(workloads: Sequence[Workload], peers: Sequence[Peer], rounds: int) -> Iterator[tuple[int, Sample]]:
    """Yields each sample with the number of its round."""

    def at(place: Place) -> list[Workload]:
        return [workload for workload in workloads if workload.place == place]

    with harness.scratch() as folder, stand_in(folder) as model:
        turns: deque[Callable[[], Iterator[Sample]]] = deque()
        if at("local"):
            turns.append(partial(time_a_stack, at("local"), model, kafka=False))
        if compared := [workload for workload in workloads if workload.has_peers]:
            turns.extend(partial(time_a_peer, peer, compared, folder, model) for peer in peers)
        if at("command"):
            turns.append(partial(time_the_commands, at("command"), model))
        if at("kafka"):
            turns.append(partial(time_a_stack, at("kafka"), model, kafka=True))
        for number in range(1, rounds + 1):
            for turn in turns:
                yield from ((number, sample) for sample in turn())
            turns.rotate(-1)  # so that no tool always goes first
