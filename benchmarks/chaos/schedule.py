"""The seed decides which faults come, in what order, and where. They overlap."""

import random
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from itertools import islice

from benchmarks.chaos.cluster import Cluster
from benchmarks.chaos.faults import OF_A_REPLICA, OF_A_STORE, Fault

# Of every fifty faults. Those that stop everything for many seconds are the rarer ones.
SHARES = {
    "kill": 10,
    "pause": 6,
    "sigterm": 5,
    "kafka_crash": 2,
    "mongo_crash": 2,
    "step_down": 4,
    "write_timeout": 8,
    "redelivery": 6,
    "unreadable": 7,
}
# Those that hold work in progress are hit twice as often.
TARGETS = ("gateway", "catalog", "forecaster", *("orchestrator", "executor", "judge") * 2)
# On a slow machine restarts would otherwise pile up until nothing ran.
MOST_AT_ONCE = 5


def drawn(count: int, seed: int, kinds: Sequence[str]) -> list[str]:
    deck = [kind for kind in kinds for _ in range(SHARES[kind])]
    return list(islice(_dealt(deck, random.Random(seed)), count))


def inject(
    cluster: Cluster,
    kinds: Sequence[str],
    seed: int,
    seconds_apart: float,
    services: Sequence[str] = TARGETS,
    tell: Callable[[Fault], object] = lambda _: None,
) -> list[Fault]:
    """Returns once everything is up again."""
    chance = random.Random(seed)
    targets = {kind: _dealt(services, chance) for kind in OF_A_REPLICA}
    faults: list[Fault] = []
    under_way: set[Future[Fault]] = set()

    def let_end(all_but: int) -> None:
        while len(under_way) > all_but:
            for ended in wait(under_way, return_when=FIRST_COMPLETED).done:
                under_way.remove(ended)
                faults.append(ended.result())
                tell(faults[-1])

    with ThreadPoolExecutor(MOST_AT_ONCE) as pool:
        for kind in kinds:
            time.sleep(seconds_apart * chance.uniform(0.5, 1.5))
            let_end(all_but=MOST_AT_ONCE - 1)
            if kind in OF_A_REPLICA:
                replica = chance.choice(cluster.replicas[next(targets[kind])])
                under_way.add(pool.submit(OF_A_REPLICA[kind], cluster, replica))
            else:
                under_way.add(pool.submit(OF_A_STORE[kind], cluster, random.Random(chance.random())))
        let_end(all_but=0)
    return sorted(faults, key=lambda fault: fault.began)


def _dealt(deck: Sequence[str], chance: random.Random) -> Iterator[str]:
    """Without replacement, so that each gets its share."""
    while True:
        yield from chance.sample(deck, len(deck))
