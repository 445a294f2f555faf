"""Medians of the samples, and how each stands to its target."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import median
from typing import Literal

from pydantic import BaseModel

from benchmarks.speed.samples import Sample, Use
from benchmarks.speed.workloads import FasterThanPeers, Held, NearTheCalls, Under, Workload
from greenroom_cli.stack.services import SERVICES


class Standing(BaseModel):
    target: str
    found: str
    status: Literal["met", "missed", "not compared"]


class Figure(Use):
    """Time and CPU are medians, and memory is the highest of any round."""

    workload: str
    title: str
    tool: str
    run: str
    seconds: float
    fastest: float
    slowest: float
    calls: int
    processes: dict[str, Use]
    standing: Standing | None = None


def figures_of(workload: Workload, samples: Sequence[Sample]) -> list[Figure]:
    """Greenroom's come first."""
    groups: defaultdict[tuple[str, str], list[Sample]] = defaultdict(list)
    for sample in sorted(samples, key=lambda each: each.tool != "Greenroom"):
        if sample.workload == workload.name:
            groups[sample.tool, sample.run].append(sample)
    figures = [_figure(workload, group) for group in groups.values()]
    peers = [figure for figure in figures if figure.tool != "Greenroom"]
    for figure in figures:
        if figure.tool == "Greenroom":
            figure.standing = _standing(workload, figure, groups[figure.tool, figure.run], peers)
    return figures


def duration(seconds: float) -> str:
    return f"{seconds * 1000:.0f} ms" if seconds < 1 else f"{seconds:.2f} s"


def _figure(workload: Workload, samples: Sequence[Sample]) -> Figure:
    first, seconds = samples[0], [sample.cost.seconds for sample in samples]
    return Figure(
        workload=workload.name,
        title=workload.title,
        tool=first.tool,
        run=first.run,
        seconds=median(seconds),
        fastest=min(seconds),
        slowest=max(seconds),
        calls=sum(first.tally.calls.values()),
        processes={name: _use([each.cost.processes[name] for each in samples]) for name in first.cost.processes},
        **_use([sample.cost for sample in samples]).model_dump(),
    )


def _use(uses: Sequence[Use]) -> Use:
    return Use(
        cpu_seconds=median(use.cpu_seconds for use in uses), peak_megabytes=max(use.peak_megabytes for use in uses)
    )


def _standing(workload: Workload, figure: Figure, samples: Sequence[Sample], peers: Sequence[Figure]) -> Standing:
    match workload.target:
        case FasterThanPeers(times):
            target = f"{times:g}x the fastest peer"
            if not peers:
                return Standing(target=target, found="no peer was run", status="not compared")
            best = min(peers, key=lambda peer: peer.seconds)
            ratio = best.seconds / figure.seconds
            found, met = f"{ratio:.2f}x {best.tool} ({duration(best.seconds)})", ratio >= times
        case NearTheCalls(percent):
            calls = samples[0].seconds_of_the_calls
            assert calls
            above = (figure.seconds / calls - 1) * 100
            target = f"within {percent:g}% of the calls alone"
            found, met = f"{above:.1f}% above {duration(calls)}", above <= percent
        case Under(seconds):
            target = f"under {duration(seconds)}"
            found, met = f"{figure.seconds / seconds:.0%} of that", figure.seconds < seconds
        case Held(megabytes):
            held = min(sample.tally.most_open for sample in samples)
            after = median(sample.tally.most_open_after for sample in samples)
            peak, service = max((figure.processes[name].peak_megabytes, name) for name in SERVICES)
            target = f"held, with no service above {megabytes:g} MB"
            found = f"{held:,} calls open after {duration(after)}; {peak:.0f} MB ({service})"
            met = held >= workload.work.size and peak <= megabytes
    return Standing(target=target, found=found, status="met" if met else "missed")
