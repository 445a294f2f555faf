"""The report, as Markdown or as JSON."""

from collections.abc import Iterable, Sequence

from pydantic import BaseModel

from benchmarks.speed.figures import Figure, duration
from benchmarks.speed.samples import Sample, Use

CALLS_ALONE = (
    "The calls alone need (⌈tests / concurrency⌉ × calls before the judge + 1) × latency, since each wave of cases "
    "is judged while the next is with the agent. A replay has 1 call before the judge, and a simulation 12."
)


class Report(BaseModel):
    conditions: list[str]
    figures: list[Figure]
    samples: list[Sample]

    def markdown(self) -> str:
        parts = ["\n".join(f"- {line}" for line in self.conditions), "## Targets", self._targets()]
        if any(sample.seconds_of_the_calls for sample in self.samples):
            parts.append(CALLS_ALONE)
        parts += ["## Each tool's whole process tree", self._tools()]
        if stacks := [figure for figure in self.figures if figure.processes]:
            parts += ["## A running stack's processes: CPU and peak memory", _processes(stacks)]
        return "\n\n".join(parts)

    def _targets(self) -> str:
        return _table(
            ["workload", "run", "median", "target", "found", "status"],
            (
                [each.title, each.run, duration(each.seconds), standing.target, standing.found, standing.status]
                for each in self.figures
                if (standing := each.standing)
            ),
        )

    def _tools(self) -> str:
        return _table(
            ["workload", "tool", "run", "median", "range", "CPU", "peak memory", "model calls"],
            (
                [
                    each.title,
                    each.tool,
                    each.run,
                    duration(each.seconds),
                    f"{duration(each.fastest)} to {duration(each.slowest)}",
                    duration(each.cpu_seconds),
                    f"{each.peak_megabytes:,.0f} MB",
                    f"{each.calls:,}",
                ]
                for each in self.figures
            ),
        )


def _processes(figures: Sequence[Figure]) -> str:
    names = list(dict.fromkeys(name for figure in figures for name in figure.processes))
    return _table(
        ["workload", "run", *names],
        ([each.title, each.run, *(_use(each.processes.get(name)) for name in names)] for each in figures),
    )


def _use(use: Use | None) -> str:
    return f"{duration(use.cpu_seconds)}, {use.peak_megabytes:.0f} MB" if use else ""


def _table(titles: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (titles, ["---"] * len(titles), *rows))
