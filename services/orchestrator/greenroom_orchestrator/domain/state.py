"""A run's state is a fold of its log."""

from dataclasses import dataclass, field, replace
from datetime import datetime

from rpds import HashTrieMap, HashTrieSet

from greenroom_common.api.outcomes import NO_USAGE, OutcomeCounts, Usage
from greenroom_common.api.runs import Stop
from greenroom_common.messages.cases import Execution
from greenroom_common.messages.inputs import FrozenTest
from greenroom_orchestrator.domain.events import (
    CaseAnswered,
    CaseFinished,
    CasesReleased,
    Event,
    RunFinished,
    RunStarted,
    StopRequested,
)


@dataclass(frozen=True, slots=True)
class Case:
    test_index: int
    test: FrozenTest
    trial: int


@dataclass(frozen=True, slots=True)
class RunState:
    """Cases are numbered from 0. Each is waiting, answering, judging or finished, in that order."""

    started: RunStarted
    progressed_at: datetime
    next_case: int = 0
    """The first case that is still waiting."""
    answering: "HashTrieSet[int]" = field(default_factory=HashTrieSet)
    judging: "HashTrieMap[int, Execution]" = field(default_factory=HashTrieMap)
    counts: OutcomeCounts = field(default_factory=OutcomeCounts)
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
    def cases(self) -> int:
        return len(self.started.inputs.tests) * self.started.inputs.settings.repeats

    def case(self, number: int) -> Case:
        inputs = self.started.inputs
        index, trial = divmod(number, inputs.settings.repeats)
        return Case(index, inputs.tests[index], trial + 1)


def evolve(run: RunState | None, event: Event) -> RunState:
    if isinstance(event, RunStarted):
        return RunState(event, event.at)
    assert run is not None
    match event:
        case CaseAnswered(case=case):
            return replace(
                run,
                progressed_at=event.at,
                answering=run.answering.discard(case),
                judging=run.judging.insert(case, event.execution),
            )
        case CaseFinished(case=case, execution=execution, grading=grading):
            return replace(
                run,
                progressed_at=event.at,
                next_case=max(run.next_case, case + 1),
                answering=run.answering.discard(case),
                judging=run.judging.discard(case),
                counts=run.counts.plus(event.outcome),
                agent_usage=run.agent_usage + (execution.usage if execution else NO_USAGE),
                customer_usage=run.customer_usage + (execution.customer_usage if execution else NO_USAGE),
                judge_usage=run.judge_usage + (grading.usage if grading else NO_USAGE),
                sequence=event.sequence,
            )
        case CasesReleased(first=first, count=count):
            return replace(run, next_case=first + count, answering=run.answering.update(range(first, first + count)))
        case StopRequested():
            return replace(run, stop=Stop(mode=event.mode, cause=event.cause, at=event.at))
        case RunFinished():
            return replace(run, finished_at=event.at, sequence=run.sequence + 1)
