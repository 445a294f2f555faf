"""Times the `greenroom` command from its start to its exit, with no stack running."""

import json
import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import yaml

from benchmarks import harness
from benchmarks.speed.metering import command_cost
from benchmarks.speed.samples import Sample
from benchmarks.speed.tallying import Model
from benchmarks.speed.work import AGENT, WARM_UP, WorkNotDone
from benchmarks.speed.workloads import Workload

GREENROOM = Path(sys.executable).with_name("greenroom")
RUNS = ("first run, new data folder", "later run, same data folder")
SOME_FAILED = 1
QUICK_REPEATS = 5


def time_the_commands(workloads: Sequence[Workload], model: Model) -> Iterator[Sample]:
    for workload in workloads:
        with harness.scratch() as folder:
            if workload.action == "run":
                _warm_the_file_caches(workload, model)
                yield from _cold_runs(workload, folder, model)
            elif workload.action == "check":
                last_test = f'"t{workload.work.size - 1}"'
                yield from _quick(workload, folder, ["check", _suite_file(workload, folder)], last_test)
            else:
                yield from _quick(workload, folder, ["--help"], "usage: greenroom")


def _warm_the_file_caches(workload: Workload, model: Model) -> None:
    """The peers get an untimed run too."""
    with harness.scratch() as folder:
        next(_cold_runs(replace(workload, work=WARM_UP), folder, model))


def _cold_runs(workload: Workload, folder: Path, model: Model) -> Iterator[Sample]:
    report = folder / "report.json"
    command: list[str | Path] = [GREENROOM, "run", _suite_file(workload, folder), "--json", report]
    for which in RUNS:
        model.begin(workload.work.latency_ms)
        cost = command_cost(command, harness.environment(folder, model.url), folder / "output", [SOME_FAILED])
        results, tally = json.loads(report.read_bytes())["results"], model.tally()
        report.unlink()
        workload.work.check("Greenroom", [(each["test_id"], each["outcome"]) for each in results], tally.calls)
        yield Sample(workload=workload.name, tool="Greenroom", run=which, cost=cost, tally=tally)


def _quick(workload: Workload, folder: Path, arguments: Sequence[str | Path], prints: str) -> Iterator[Sample]:
    output = folder / "output"
    for _ in range(QUICK_REPEATS):
        cost = command_cost([GREENROOM, *arguments], {}, output)
        if prints not in output.read_text():
            raise WorkNotDone(f"{workload.title} did not print {prints}.")
        yield Sample(workload=workload.name, tool="Greenroom", run="command", cost=cost)


def _suite_file(workload: Workload, folder: Path) -> Path:
    tests = [test.model_dump(mode="json", exclude_defaults=True) for test in workload.work.tests(workload.name)]
    suite = folder / "suite.yaml"
    suite.write_text(yaml.safe_dump({"agent": AGENT.model_dump(mode="json", exclude_defaults=True), "tests": tests}))
    return suite
