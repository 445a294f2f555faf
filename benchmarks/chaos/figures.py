import time
from collections import Counter
from collections.abc import Iterable
from datetime import timedelta
from statistics import median

from benchmarks.chaos.charges import unshown
from benchmarks.chaos.evidence import Evidence
from benchmarks.chaos.repeats import repeats
from greenroom_common import clock


def figures(evidence: Evidence) -> dict[str, str]:
    results, repeated = evidence.results, repeats(evidence)
    short = [result for result in results if unshown(evidence, result)]
    resumed = [
        each.again.arrived - each.cause.began
        for each in repeated
        if each.again and each.cause and each.cause.kind == "kill"
    ]
    return {
        "faults": _tally(fault.kind for fault in evidence.faults),
        "runs": _tally(team.name for team in evidence.teams for _ in [*team.accepted, *team.previews]),
        "cases": _tally(" ".join(filter(None, (result.outcome, result.reason))) for result in results),
        "live actions": f"{evidence.refunds.total()}, for {len(evidence.refunds)} orders",
        "cases ended by a lost action": str(sum("never repeated" in (result.detail or "") for result in results)),
        "model calls": str(len(evidence.calls)),
        "repeated calls": _tally(each.cause.kind if each.cause else "no fault" for each in repeated),
        "results that show less than they cost": _tally("judging" if each.started_at else "given up" for each in short),
        "analytics events": f"{len({event.id for event in evidence.announced})}, in {len(evidence.announced)} records",
        "from a kill to the repeat of a call that it cut": _spread(resumed),
        "from a kill to the end of every run then in progress": _spread(_until_runs_ended(evidence)),
    }


def _until_runs_ended(evidence: Evidence) -> list[float]:
    epoch, waits = clock.now() - timedelta(seconds=time.monotonic()), []
    for fault in evidence.faults:
        killed = epoch + timedelta(seconds=fault.began)
        ends = [run.finished_at for run in evidence.runs.values() if run.finished_at and run.started_at < killed]
        if fault.kind == "kill" and ends and max(ends) > killed:
            waits.append((max(ends) - killed).total_seconds())
    return waits


def _tally(names: Iterable[str]) -> str:
    counts = Counter(names)
    parts = ", ".join(f"{count} {name}" for name, count in counts.most_common())
    return f"{counts.total()} ({parts})" if counts else "0"


def _spread(seconds: list[float]) -> str:
    return f"median {median(seconds):.1f} s, longest {max(seconds):.1f} s, of {len(seconds)}" if seconds else "none"
