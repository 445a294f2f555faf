"""A run's state is a fold of its log."""

# rpds's classes cannot be subscripted at run time, so those annotations are quoted.
# ruff: noqa: UP037

from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

from rpds import HashTrieMap, HashTrieSet

from greenroom_common.api.comparisons import Flip, Side, Tally
from greenroom_common.api.outcomes import NO_USAGE, Outcome, OutcomeCounts, Usage
from greenroom_common.api.runs import Stop
from greenroom_common.messages.cases import Execution
from greenroom_common.messages.inputs import FrozenTest
from greenroom_orchestrator.domain import events
from greenroom_orchestrator.domain.events import Event, RunStarted

_NO_TRIALS = Tally()


class Case(NamedTuple):
    test_index: int
    test: FrozenTest
    trial: int
    side: Side = "candidate"


@dataclass(frozen=True, slots=True)
class Round:
    """The retests of one flip that are under way."""

    size: int
    outcomes: tuple[tuple[Side, Outcome], ...] = ()


class RunState(NamedTuple):
    """Cases are numbered from 0. Each is waiting, answering, judging or finished, in that order."""

    started: RunStarted
    progressed_at: datetime
    next_case: int = 0
    """The first case that is still waiting."""
    answering: "HashTrieSet[int]" = HashTrieSet()
    judging: "HashTrieMap[int, Execution]" = HashTrieMap()
    counts: OutcomeCounts = OutcomeCounts()
    """Of the planned cases. Retests come after those, and are not counted here."""
    tallies: "HashTrieMap[int, Tally]" = HashTrieMap()
    confirming: bool = False
    flips: "HashTrieMap[int, Flip]" = HashTrieMap()
    rounds: "HashTrieMap[int, Round]" = HashTrieMap()
    """Like `tallies` and `flips`, by the index of the test."""
    retests: "HashTrieMap[int, Case]" = HashTrieMap()
    agent_usage: Usage = NO_USAGE
    customer_usage: Usage = NO_USAGE
    judge_usage: Usage = NO_USAGE
    sequence: int = 1
    stop: Stop | None = None
    finished_at: datetime | None = None

    @property
    def organisation_id(self) -> str:
        return self.started.organisation_id

    @property
    def closed(self) -> bool:
        return self.finished_at is not None

    @property
    def expires_at(self) -> datetime | None:
        return self.started.expires_at

    @property
    def planned(self) -> int:
        return len(self.started.inputs.tests) * self.started.inputs.settings.repeats

    @property
    def cases(self) -> int:
        return self.planned + len(self.retests)

    @property
    def idle(self) -> bool:
        return self.next_case == self.cases and not self.answering and not self.judging

    @property
    def flips_in_order(self) -> list[Flip]:
        return [self.flips[index] for index in sorted(self.flips)]

    def case(self, number: int) -> Case:
        if number >= self.planned:
            return self.retests[number]
        inputs = self.started.inputs
        index, trial = divmod(number, inputs.settings.repeats)
        return Case(index, inputs.tests[index], trial + 1)


def evolve(run: RunState | None, event: Event) -> RunState:
    if isinstance(event, RunStarted):
        return RunState(event, event.at)
    assert run is not None
    match event:
        case events.CaseAnswered(case=case):
            return run._replace(
                progressed_at=event.at,
                answering=run.answering.discard(case),
                judging=run.judging.insert(case, event.execution),
            )
        case events.CaseFinished(case=case, execution=execution, grading=grading):
            return run._replace(
                progressed_at=event.at,
                next_case=max(run.next_case, case + 1),
                answering=run.answering.discard(case),
                judging=run.judging.discard(case),
                **_counted(run, case, event.outcome),
                agent_usage=run.agent_usage + (execution.usage if execution else NO_USAGE),
                customer_usage=run.customer_usage + (execution.customer_usage if execution else NO_USAGE),
                judge_usage=run.judge_usage + (grading.usage if grading else NO_USAGE),
                sequence=event.sequence,
            )
        case events.CasesReleased(first=first, count=count):
            return run._replace(next_case=first + count, answering=run.answering.update(range(first, first + count)))
        case events.ConfirmationBegan():
            return run._replace(confirming=True)
        case events.FlipWeighed(test_index=index):
            return run._replace(flips=run.flips.insert(index, event.flip), rounds=run.rounds.discard(index))
        case events.RetestsAdded():
            return _with_retests(run, event)
        case events.StopRequested():
            return run._replace(stop=Stop(mode=event.mode, cause=event.cause, at=event.at))
        case events.RunFinished():
            return run._replace(finished_at=event.at, sequence=run.sequence + 1)


def _counted(run: RunState, number: int, outcome: Outcome) -> dict[str, Any]:
    case = run.case(number)
    index = case.test_index
    if number < run.planned:
        tally = (run.tallies.get(index) or _NO_TRIALS).plus(outcome)
        return {"counts": run.counts.plus(outcome), "tallies": run.tallies.insert(index, tally)}
    under_way = run.rounds[index]
    return {"rounds": run.rounds.insert(index, Round(under_way.size, (*under_way.outcomes, (case.side, outcome))))}


def _with_retests(run: RunState, added: events.RetestsAdded) -> RunState:
    index, retests = added.test_index, run.retests
    test, done = run.started.inputs.tests[index], run.flips[index].candidate
    for offset, side in enumerate(added.sides):
        trial = done.graded + done.ungraded + added.sides[: offset + 1].count(side)
        retests = retests.insert(run.cases + offset, Case(index, test, trial, side))
    return run._replace(retests=retests, rounds=run.rounds.insert(index, Round(len(added.sides))))
