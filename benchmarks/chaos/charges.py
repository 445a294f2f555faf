"""The ledger against the results, case by case."""

from collections.abc import Iterator
from decimal import Decimal

from benchmarks.chaos.evidence import Evidence
from benchmarks.chaos.repeats import replies_in
from benchmarks.chaos.workload import ALLOWANCE
from greenroom import Result
from greenroom_common.meter.ledger import money
from greenroom_common.storage.mongo import Row

_PURPOSES = {"agent_usage": {"agent", "tool"}, "customer_usage": {"customer"}, "judge_usage": {"judge"}}


def each_call_is_charged_once(evidence: Evidence) -> Iterator[str]:
    for result in evidence.results:
        if result.outcome in {"passed", "failed"}:
            rows = _rows(evidence, result)
            charged = [row for row in rows if row["purpose"] not in {"tool", "message"} and "/split" not in row["_id"]]
            if len(charged) != len(replies_in(result)):
                yield f"{_case(result)} used {len(replies_in(result))} replies and was charged for {len(charged)}"
    for case in evidence.charges.keys() - {_case(result) for result in evidence.results}:
        yield f"{case} was charged and has no result"


def the_ledger_equals_the_results(evidence: Evidence) -> Iterator[str]:
    for result in evidence.results:
        for part, gap in unshown(evidence, result).items():
            if gap < 0 or not _may_show_less(evidence, result, part):
                yield f"{_case(result)} ({result.outcome}, {result.reason}): the ledger has {gap} more than {part}"


def allowances_equal_the_ledger(evidence: Evidence) -> Iterator[str]:
    for team, (used, left) in evidence.budgets.items():
        if (ALLOWANCE - used.credits_used, ALLOWANCE - used.messages_used) != (left.credits_left, left.messages_left):
            yield (
                f"{team} used {used.credits_used} credits and {used.messages_used} messages, "
                f"and has {left.credits_left} and {left.messages_left} left"
            )


def unshown(evidence: Evidence, result: Result) -> dict[str, Decimal]:
    """Where the ledger and the result differ, and by how much."""
    rows = _rows(evidence, result)
    gaps = {
        part: sum(money(row["cost"]) for row in rows if row["purpose"] in purposes) - getattr(result, part).cost
        for part, purposes in _PURPOSES.items()
    }
    return {part: gap for part, gap in gaps.items() if gap}


def _may_show_less(evidence: Evidence, result: Result, part: str) -> bool:
    """As docs/budgets.md says: stopped with `now` while being judged, or given up because no executor answered."""
    run = evidence.runs.get(result.run_id)
    stopped = run is not None and run.stop is not None and run.stop.mode == "now" and result.reason == "interrupted"
    return stopped and (part == "judge_usage" or result.started_at is None)


def _rows(evidence: Evidence, result: Result) -> list[Row]:
    return evidence.charges.get(_case(result), [])


def _case(result: Result) -> str:
    return f"{result.run_id}/{result.case}"
