"""Every decision about a run. A repeated or late command decides nothing: the first final result wins."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta

from greenroom_common.api.comparisons import Flip
from greenroom_common.api.outcomes import Outcome, Reason
from greenroom_common.api.runs import StopCause, StopMode
from greenroom_common.comparing import confirmation
from greenroom_common.messages.cases import (
    CaseExecuted,
    CaseJudged,
    CaseReply,
    CaseSkipped,
    Execution,
    Grading,
)
from greenroom_orchestrator.domain.events import (
    CaseAnswered,
    CaseFinished,
    CasesReleased,
    ConfirmationBegan,
    Event,
    FlipWeighed,
    RetestsAdded,
    RunFinished,
    RunStarted,
    StopRequested,
)
from greenroom_orchestrator.domain.flips import flips_of
from greenroom_orchestrator.domain.outcomes import outcome_of
from greenroom_orchestrator.domain.state import RunState, evolve

# A slot is freed on the answer, not the verdict. This keeps a slow judge from being buried, and still lets
# a slot move on when its last two answers are with a judge that is only as slow as the agent.
OPEN_CASES_PER_SLOT = 3
# How long the executor has to say which cases had begun when a run was stopped with `now`.
STOP_GRACE = timedelta(seconds=10)
# A healthy case is silent for this many replies at the very most.
SILENT_REPLIES = 20


@dataclass(frozen=True, slots=True)
class RequestStop:
    mode: StopMode


@dataclass(frozen=True, slots=True)
class Abort:
    """Ends the run without waiting for its workers."""


@dataclass(frozen=True, slots=True)
class LoseCase:
    """A message about this case went to the dead letters, or its test was erased."""

    case: int


@dataclass(frozen=True, slots=True)
class Sweep:
    patience: timedelta
    watched_since: datetime
    """Time in which no orchestrator was up is not held against a run."""


type Command = CaseReply | RequestStop | Abort | LoseCase | Sweep


def begin(started: RunStarted) -> list[Event]:
    return [started, *decide(evolve(None, started), [], started.at)]


def decide(run: RunState, commands: Iterable[Command], now: datetime) -> list[Event]:
    """The events for a batch of commands, followed by the next releases or the run's end."""
    if run.closed:
        return []
    decision = _Decision(run, now)
    for command in commands:
        decision.take(command)
    decision.go_on()
    return decision.events


class _Decision:
    """Folds each event in as it is made, so that later commands of a batch see the earlier ones."""

    def __init__(self, run: RunState, now: datetime) -> None:
        self.run = run
        self.now = now
        self.events: list[Event] = []

    def take(self, command: Command) -> None:
        match command:
            case CaseExecuted(case=case) if case in self.run.answering:
                self._answered(case, command.execution)
                self._stop_if_exhausted(command.execution.failure)
            case CaseJudged(case=case) if case in self.run.judging:
                self._finish(case, *outcome_of(command.grading, self.run.case(case).test.kind), grading=command.grading)
                self._stop_if_exhausted(command.grading.failure)
            case CaseSkipped(case=case) if case in self.run.answering:
                self._never_start(case)
            case LoseCase(case=case) if case in self.run.answering or case in self.run.judging:
                self._finish(case, "error", "interrupted")
            case RequestStop():
                self._stop(command.mode, "requested")
            case Abort():
                self._stop("now", "requested")
                self._interrupt(self.run.answering)
            case Sweep():
                self._sweep(command)

    def go_on(self) -> None:
        self._confirm()
        while self._release():
            pass
        if self.run.idle:
            self._record(RunFinished(at=self.now))

    def _release(self) -> bool:
        """Returns whether there may be room again already, as when recorded answers are judged again."""
        run, window = self.run, self.run.started.inputs.settings.concurrency
        room = min(window, window * OPEN_CASES_PER_SLOT - len(run.judging)) - len(run.answering)
        if (count := min(room, run.cases - run.next_case)) <= 0:
            return False
        self._record(CasesReleased(at=self.now, first=run.next_case, count=count))
        if replayed := run.started.replayed:
            for case in range(run.next_case, run.next_case + count):
                if execution := replayed.executions[case]:
                    self._answered(case, execution)
                else:
                    self._never_start(case)
        return replayed is not None

    def _confirm(self) -> None:
        """Once the planned cases are done, each open flip is retested, a round at a time, until it is settled."""
        run, baseline = self.run, self.run.started.baseline
        if baseline and run.idle and not run.confirming:
            self._record(ConfirmationBegan(at=self.now))
            for index, flip in flips_of(run, baseline).items():
                self._weigh(index, flip)
        for index, under_way in sorted(run.rounds.items(), key=lambda item: item[0]):
            if len(under_way.outcomes) == under_way.size:
                self._weigh(index, confirmation.after_round(run.flips[index], under_way.outcomes))

    def _weigh(self, index: int, flip: Flip) -> None:
        if self.run.stop and (flip.finding is None or flip.obstacle == "not_graded"):
            flip = confirmation.given_up(flip, "stopped")
        self._record(FlipWeighed(at=self.now, test_index=index, flip=flip))
        if flip.finding is None:
            self._record(RetestsAdded(at=self.now, test_index=index, sides=confirmation.next_round(flip)))

    def _answered(self, case: int, execution: Execution) -> None:
        if execution.failure or self._stopped_now:
            self._finish(case, "error", execution.failure or "interrupted", execution)
        else:
            self._record(CaseAnswered(at=self.now, case=case, execution=execution))

    def _stop_if_exhausted(self, failure: Reason | None) -> None:
        if failure == "credits_exhausted" or failure == "messages_exhausted":
            self._stop("after_current", failure)

    def _stop(self, mode: StopMode, cause: StopCause) -> None:
        if self._stopped_now or (self.run.stop and mode == "after_current"):
            return
        self._record(StopRequested(at=self.now, mode=mode, cause=cause))
        for case in range(self.run.next_case, self.run.cases):
            self._never_start(case)
        if mode == "now":
            self._interrupt(self.run.judging)

    def _sweep(self, sweep: Sweep) -> None:
        run = self.run
        longest_case = timedelta(seconds=run.started.inputs.settings.reply_seconds * SILENT_REPLIES)
        stalled = self.now - max(run.progressed_at, sweep.watched_since) > max(sweep.patience, longest_case)
        if stalled:
            self._stop("now", "stalled")
        if stalled or (run.stop and self._stopped_now and self.now - run.stop.at > STOP_GRACE):
            self._interrupt(self.run.answering)

    def _interrupt(self, cases: Iterable[int]) -> None:
        for case in sorted(cases):
            self._finish(case, "error", "interrupted")

    def _never_start(self, case: int) -> None:
        cause = self.run.stop.cause if self.run.stop else None
        if cause == "messages_exhausted" and self.run.case(case).test.kind == "simulation":
            self._finish(case, "error", cause)
        else:
            self._finish(case, "not_run", cause if cause == "credits_exhausted" else "stopped")

    def _finish(
        self,
        case: int,
        outcome: Outcome,
        reason: Reason | None,
        execution: Execution | None = None,
        grading: Grading | None = None,
    ) -> None:
        self._record(
            CaseFinished(
                at=self.now,
                case=case,
                sequence=self.run.sequence + 1,
                outcome=outcome,
                reason=reason,
                execution=execution or self.run.judging.get(case),
                grading=grading,
            )
        )

    def _record(self, event: Event) -> None:
        self.events.append(event)
        self.run = evolve(self.run, event)

    @property
    def _stopped_now(self) -> bool:
        return self.run.stop is not None and self.run.stop.mode == "now"
