"""Each check yields what breaks it."""

from collections import defaultdict
from collections.abc import Iterator

from benchmarks.chaos import charges
from benchmarks.chaos.evidence import Evidence
from benchmarks.chaos.outside import WRONG
from benchmarks.chaos.repeats import repeats
from greenroom_common.api.events import CaseFinishedEvent, RunEvent
from greenroom_common.api.results import CaseFacts


def every_run_ended(evidence: Evidence) -> Iterator[str]:
    accepted = {run_id for team in evidence.teams for run_id in team.accepted}
    yield from (f"{run_id} was accepted or is listed, not both" for run_id in accepted ^ evidence.runs.keys())
    for run in evidence.runs.values():
        if run.status != "finished" or (run.stop and run.stop.cause != "requested"):
            yield f"{run.id} is {run.status}, with stop {run.stop}"
    yield from evidence.unrest


def no_request_or_service_failed(evidence: Evidence) -> Iterator[str]:
    yield from (failure for team in evidence.teams for failure in team.failures)
    yield from evidence.mishaps


def each_case_has_one_result(evidence: Evidence) -> Iterator[str]:
    cases = defaultdict(list)
    for result in evidence.results:
        cases[result.run_id].append(result.case)
    for run in evidence.runs.values():
        expected = run.cases + (run.baseline.retests if run.baseline else 0)
        if sorted(cases[run.id]) != list(range(expected)) or run.counts.total != run.cases:
            yield f"{run.id} has {expected} cases, results for {sorted(cases[run.id])}, and counts {run.counts}"


def no_fault_changed_an_outcome(evidence: Evidence) -> Iterator[str]:
    """Except that a live action whose result was lost ends its case."""
    for result in evidence.results:
        run = evidence.runs.get(result.run_id)
        stop = run.stop.mode if run and run.stop else None
        if not (
            result.outcome == ("failed" if WRONG in (result.answer or "") else "passed")
            or (result.outcome == "not_run" and stop)
            or (result.reason == "interrupted" and (stop == "now" or "never repeated" in (result.detail or "")))
        ):
            yield f"{result.run_id}/{result.case} is {result.outcome}: {result.reason}, {result.detail}"
    for run in evidence.runs.values():
        if run.baseline and run.baseline.regressed != 1:
            yield f"{run.id} confirmed {run.baseline.regressed} regressions, not one"


def no_live_action_happened_twice(evidence: Evidence) -> Iterator[str]:
    yield from (f"{order} was refunded {times} times" for order, times in evidence.refunds.items() if times > 1)
    for result in evidence.results:
        if result.settings.tools and result.outcome == "passed" and not evidence.refunds[result.test_id]:
            yield f"{result.test_id} passed without its refund"


def rebuilt_state_equals_served_state(evidence: Evidence) -> Iterator[str]:
    for key in evidence.served.keys() | evidence.rebuilt.keys():
        if evidence.served.get(key) != evidence.rebuilt.get(key):
            yield f"{key} was {evidence.served.get(key)}, and is rebuilt as {evidence.rebuilt.get(key)}"


def the_analytics_topic_is_complete(evidence: Evidence) -> Iterator[str]:
    """For a consumer that drops the sequences it has seen."""
    results = {(result.run_id, result.case): result for result in evidence.results}
    seen: defaultdict[str, dict[int, RunEvent]] = defaultdict(dict)
    for event in evidence.announced:
        if seen[event.data.run_id].setdefault(event.data.sequence, event) != event:
            yield f"{event.id} was published with two contents"
        if isinstance(event, CaseFinishedEvent):
            result = results.get((event.data.run_id, event.data.case))
            if any(getattr(event.data, name) != getattr(result, name, None) for name in CaseFacts.model_fields):
                yield f"{event.id} differs from its result"
    yield from (f"{run_id} was announced and is not listed" for run_id in seen.keys() - evidence.runs.keys())
    for run in evidence.runs.values():
        if list(seen[run.id]) != list(range(1, run.sequence + 1)):
            yield f"{run.id} has {run.sequence} events, and the topic has {list(seen[run.id])}"


def watchers_saw_each_event_once(evidence: Evidence) -> Iterator[str]:
    for team in evidence.teams:
        for run_id, sequences in team.watched.items():
            if run_id in evidence.runs and sequences != list(range(1, evidence.runs[run_id].sequence + 1)):
                yield f"The watcher of {run_id} saw {sequences}"


def only_unreadable_messages_are_dead_letters(evidence: Evidence) -> Iterator[str]:
    injected = {fault.target for fault in evidence.faults if fault.kind == "unreadable"}
    yield from (f"{key} vanished" for key in injected - evidence.dead_letters)
    yield from (f"{key} was set aside" for key in evidence.dead_letters if key.startswith(("run_", "preview_")))


def only_calls_in_flight_were_repeated(evidence: Evidence) -> Iterator[str]:
    yield from (f"No fault accounts for {each.lost}" for each in repeats(evidence) if each.cause is None)


CHECKS = (
    every_run_ended,
    no_request_or_service_failed,
    each_case_has_one_result,
    no_fault_changed_an_outcome,
    charges.each_call_is_charged_once,
    charges.the_ledger_equals_the_results,
    charges.allowances_equal_the_ledger,
    no_live_action_happened_twice,
    rebuilt_state_equals_served_state,
    the_analytics_topic_is_complete,
    watchers_saw_each_event_once,
    only_unreadable_messages_are_dead_letters,
    only_calls_in_flight_were_repeated,
)


def broken(evidence: Evidence) -> dict[str, list[str]]:
    return {check.__name__: breaches for check in CHECKS if (breaches := list(check(evidence)))}
