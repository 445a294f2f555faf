"""Counts and traces a run's results. Only the replica whose append won calls it, so each is seen once."""

from greenroom_common import metrics, telemetry
from greenroom_orchestrator.domain.events import CaseFinished, RunFinished
from greenroom_orchestrator.read_models import RunCommit


def observe(commit: RunCommit) -> None:
    started = commit.state.started
    for event in commit.events:
        if isinstance(event, CaseFinished):
            metrics.CASES.add(1, {"outcome": event.outcome})
            if started.trace:
                _trace(started.trace, started.run_id, event)
        elif isinstance(event, RunFinished):
            stop = commit.state.stop
            metrics.RUNS.add(1, {"ending": stop.cause if stop else "completed"})


def _trace(parent: str, run_id: str, finished: CaseFinished) -> None:
    with telemetry.span("case finished", parent, {"greenroom.case": f"{run_id}/{finished.case}"}) as span:
        result = {"gen_ai.evaluation.name": "expectation", "gen_ai.evaluation.score.label": finished.outcome}
        span.set_attributes(result | ({"greenroom.reason": finished.reason} if finished.reason else {}))
        if finished.grading:
            counts = finished.grading.verdicts.model_dump()
            span.set_attributes({f"greenroom.verdicts.{verdict}": count for verdict, count in counts.items()})
