"""Times Greenroom beside promptfoo and DeepEval, on the same work and the same stand-in model.

Tables go to standard output, and progress to standard error. The exit status is 1 if a tool did not do the
work. A missed target is reported, and is no error.
"""

import argparse
import os
import platform
import sys
from pathlib import Path

import psutil

from benchmarks.speed.figures import duration, figures_of
from benchmarks.speed.peers import installing
from benchmarks.speed.peers.deepeval import DEEPEVAL
from benchmarks.speed.peers.promptfoo import PROMPTFOO
from benchmarks.speed.peers.timing import CONCURRENCY
from benchmarks.speed.preparing import prepare
from benchmarks.speed.report import Report
from benchmarks.speed.rounds import take_turns
from benchmarks.speed.work import WorkNotDone
from benchmarks.speed.workloads import WORKLOADS
from greenroom_cli.programs.errors import ProgramError


def main() -> None:
    arguments = _arguments()
    workloads = [each.scaled(arguments.scale) for each in WORKLOADS if each.name in (arguments.only or [each.name])]
    with_peers = not arguments.no_peers and any(workload.has_peers for workload in workloads)
    obstacle = prepare(workloads, with_peers=with_peers)
    conditions = _conditions(arguments, with_peers, obstacle)
    print(*conditions, sep="\n", file=sys.stderr)
    peers, samples = [PROMPTFOO, DEEPEVAL] if with_peers and obstacle is None else [], []
    for number, sample in take_turns(workloads, peers, arguments.rounds):
        took = duration(sample.cost.seconds)
        print(f"Round {number}: {sample.workload}, {sample.tool}, {sample.run}: {took}", file=sys.stderr)
        samples.append(sample)
    figures = [figure for workload in workloads for figure in figures_of(workload, samples)]
    report = Report(conditions=conditions, figures=figures, samples=samples)
    print(report.markdown())
    if arguments.json:
        arguments.json.write_text(report.model_dump_json(indent=2))


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks.speed",
        description=__doc__,
        epilog="workloads:\n" + "\n".join(f"  {workload.name:18}{workload.title}" for workload in WORKLOADS),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    names = [workload.name for workload in WORKLOADS]
    parser.add_argument("--only", action="extend", nargs="+", choices=names, metavar="NAME", help="these workloads")
    parser.add_argument("--no-peers", action="store_true", help="time Greenroom alone")
    parser.add_argument("--rounds", type=int, default=3, metavar="N", help="default: 3")
    parser.add_argument("--scale", type=float, default=1, metavar="FACTOR", help="multiplies the number of tests")
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write the figures and every sample here")
    arguments = parser.parse_args()
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1")
    if not 0 < arguments.scale <= 10:
        parser.error("--scale must be above 0 and at most 10")
    if arguments.json and (arguments.json.is_dir() or not arguments.json.parent.is_dir()):
        parser.error(f"--json: {arguments.json} must be a file in a folder that exists")
    return arguments


def _conditions(arguments: argparse.Namespace, with_peers: bool, obstacle: str | None) -> list[str]:
    lines = [
        f"{platform.system()} on {platform.machine()}, {os.cpu_count()} cores, "
        f"{psutil.virtual_memory().total / 10**9:.0f} GB, Python {platform.python_version()}.",
        f"Rounds: {arguments.rounds}. Time and CPU are medians, and memory is the highest of any round.",
    ]
    if arguments.scale != 1:
        lines.append(f"Sizes are scaled by {arguments.scale:g}, and the targets are meant for the full sizes.")
    if not with_peers:
        lines.append("The peers are left out.")
    elif obstacle:
        lines.append(f"The peers are not run, because no network namespace with only loopback can be made: {obstacle}")
    else:
        lines.append(
            f"promptfoo {installing.PROMPTFOO} on Node {installing.NODE} and DeepEval {installing.DEEPEVAL}, "
            f"at concurrency {CONCURRENCY}, in a network namespace with only loopback."
        )
    return lines


if __name__ == "__main__":
    try:
        main()
    except (WorkNotDone, ProgramError) as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit(130)
