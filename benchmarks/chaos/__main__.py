"""Injects faults into a replicated stack while runs are in progress, and then checks every guarantee.

python -m benchmarks.chaos --faults 200 --seed 1
"""

import argparse
import logging
import sys
import time
from contextlib import nullcontext
from pathlib import Path

from benchmarks.chaos.checks import CHECKS, broken
from benchmarks.chaos.cluster import running_cluster
from benchmarks.chaos.evidence import Evidence, gather
from benchmarks.chaos.faults import Fault
from benchmarks.chaos.figures import figures
from benchmarks.chaos.outside import Outside
from benchmarks.chaos.schedule import SHARES, TARGETS, drawn, inject
from benchmarks.chaos.workload import working
from benchmarks.harness import scratch
from greenroom_cli.stack.services import SERVICES

MOST_BREACHES_SHOWN = 20


def read_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--faults", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--apart", type=float, default=3, metavar="SECONDS", help="the mean time between faults")
    parser.add_argument("--lease", type=float, default=6, metavar="SECONDS")
    parser.add_argument("--latency", type=float, default=0.6, metavar="SECONDS", help="the model's mean")
    parser.add_argument("--kinds", nargs="+", choices=SHARES, default=list(SHARES))
    parser.add_argument("--services", nargs="+", choices=SERVICES, default=TARGETS)
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="a new folder in which to leave logs and data")
    arguments = parser.parse_args()
    if arguments.keep and arguments.keep.exists():
        parser.error(f"{arguments.keep} exists already")
    return arguments


def experiment(arguments: argparse.Namespace, folder: Path) -> Evidence:
    def tell(fault: Fault) -> None:
        print(f"{fault.began:.1f} to {fault.ended:.1f}: {fault.kind}, {fault.target}", file=sys.stderr)

    seed = arguments.seed
    with running_cluster(folder, Outside(seed, arguments.latency), arguments.lease) as cluster:
        with working(cluster, seed) as teams:
            kinds = drawn(arguments.faults, seed, arguments.kinds)
            faults = inject(cluster, kinds, seed, arguments.apart, arguments.services, tell)
        return gather(cluster, teams, faults)


def main() -> int:
    arguments, began = read_arguments(), time.monotonic()
    logging.getLogger("aiokafka").setLevel(logging.CRITICAL)
    with nullcontext(arguments.keep) if arguments.keep else scratch() as folder:
        evidence = experiment(arguments, folder)
    print(f"Seed {arguments.seed}, lease {arguments.lease:g} s, {time.monotonic() - began:.0f} s in all")
    for name, figure in figures(evidence).items():
        print(f"{name}: {figure}")
    breaches = broken(evidence)
    for name in (check.__name__ for check in CHECKS):
        print(f"BROKEN {len(breaches[name])} times:" if name in breaches else "holds:", name.replace("_", " "))
        for breach in breaches.get(name, [])[:MOST_BREACHES_SHOWN]:
            print(f"    {breach}")
    return 1 if breaches else 0


if __name__ == "__main__":
    sys.exit(main())
