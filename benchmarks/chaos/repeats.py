"""Which model calls were made again, and which fault accounts for each."""

from collections import defaultdict
from dataclasses import dataclass

from benchmarks.chaos.evidence import Evidence
from benchmarks.chaos.faults import Fault
from benchmarks.chaos.outside import REPLY_NUMBER, Call
from greenroom import Result

# A call is in flight until its step is saved, which is a few writes after the model has answered.
SAVING_SECONDS = 2


@dataclass(frozen=True, slots=True)
class Repeat:
    lost: Call
    again: Call | None
    """None when the lost call was itself the later one, made by a replica that had lost its lease."""
    cause: Fault | None


def replies_in(result: Result) -> set[int]:
    return {int(number) for number in REPLY_NUMBER.findall(result.model_dump_json())}


def repeats(evidence: Evidence) -> list[Repeat]:
    used = {number for result in evidence.results for number in replies_in(result)}
    orders = {result.test_id for result in evidence.results}
    by_step = defaultdict(list)
    for call in evidence.calls:
        if call.step[0] in orders:
            by_step[call.step].append(call)
    found = []
    for calls in by_step.values():
        # A split, or a step that a stop cut short, shows in no result. One call for it is no repeat.
        kept = used.intersection(call.number for call in calls) or {calls[-1].number}
        for call, later in zip(calls, [*calls[1:], None], strict=True):
            if call.number not in kept:
                found.append(Repeat(call, later, next((each for each in evidence.faults if _cuts(each, call)), None)))
    return found


def _cuts(fault: Fault, call: Call) -> bool:
    """Only the death or pause of the caller, or a database without a primary, can lose a call."""
    if fault.kind in {"kill", "pause"} and fault.target == call.caller:
        # A replica that wakes may send a call before it learns that its lease has passed.
        until = fault.ended + (SAVING_SECONDS if fault.kind == "pause" else 0.5)
    elif fault.kind in {"mongo_crash", "step_down"}:
        until = fault.ended + SAVING_SECONDS
    else:
        return False
    return call.arrived <= until and fault.began <= call.answered + SAVING_SECONDS
