"""What holds for every run, however its messages are repeated, reordered and batched."""

import random
from collections import Counter
from dataclasses import dataclass
from datetime import timedelta

import pytest
from pydantic import TypeAdapter

from greenroom_common.bus.topics import EXECUTOR_COMMANDS, JUDGE_COMMANDS, RUN_EVENTS
from greenroom_common.messages.cases import CaseExecuted, CaseJudged, ExecuteCase, JudgeCase
from greenroom_orchestrator.domain import outgoing
from greenroom_orchestrator.domain.decide import OPEN_CASES_PER_SLOT, LoseCase, RequestStop, begin, decide
from greenroom_orchestrator.domain.events import CaseAnswered, CaseFinished, CasesReleased, Event, RunFinished
from tests.orchestrator.runs import PATIENCE, START, SWEEP, executed, fold, judged, skipped, started, with_baseline

SEEDS = range(300)
MOST_BATCHES = 2000
STORED = TypeAdapter(list[Event])
TOPICS = {topic.name: topic for topic in (EXECUTOR_COMMANDS, JUDGE_COMMANDS)}


@dataclass
class Step:
    commands: list
    events: list
    state: object


class Play:
    """One run against workers that answer each command at least once, in any order, and contradict themselves."""

    def __init__(self, seed):
        self.seed = seed
        self.steps = []
        self._random = chance = random.Random(seed)
        self._in_flight = []
        self._trouble = chance.choice([0, 0.03, 0.15])
        self.start = started(
            chance.randint(1, 8), chance.randint(1, 5), chance.randint(1, 3), revision=chance.choice([1, None])
        )
        self._steady = False
        if seed % 3 == 0:
            passes = [chance.choice([0, 5]) for _ in self.start.inputs.tests]
            acting = ["replay"] if chance.random() < 0.1 else []
            self.start = with_baseline(self.start, passes, 5, external=chance.random() < 0.15, acting_kinds=acting)
            self._steady = chance.random() < 0.5
        self.state = None
        self._commit([], begin(self.start))
        now = START
        while self._in_flight and len(self.steps) < MOST_BATCHES:
            now += PATIENCE * 2 if chance.random() < self._trouble / 3 else timedelta(seconds=chance.randint(0, 6))
            batch = self._next_batch()
            self._commit(batch, decide(self.state, batch, now))

    def events(self, kind=object):
        return [event for step in self.steps for event in step.events if isinstance(event, kind)]

    def _next_batch(self):
        chance = self._random
        chance.shuffle(self._in_flight)
        batch = self._in_flight[: chance.randint(1, 6)]
        self._in_flight[: len(batch)] = [repeated for repeated in batch if chance.random() < 0.3]
        if chance.random() < self._trouble:
            batch.append(RequestStop(chance.choice(["after_current", "now"])))
        if chance.random() < 0.3:
            batch.append(SWEEP)
        chance.shuffle(batch)
        return batch

    def _commit(self, commands, events):
        self.state = fold(events, self.state)
        self.steps.append(Step(commands, events, self.state))
        for record in outgoing.commands(self.state, events):
            command = TOPICS[record.topic].read(record)
            if isinstance(command, ExecuteCase | JudgeCase):
                self._in_flight += (self._reply(command) for _ in range(self._random.randint(1, 2)))

    def _reply(self, command):
        chance, case = self._random, command.case
        troubled = chance.random() < self._trouble
        if isinstance(command, JudgeCase):
            if troubled:
                return chance.choice([LoseCase(case), judged(case, failure="credits_exhausted")])
            if self._steady:
                trial = self.state.case(case)
                return judged(case, "met" if (trial.side == "baseline") == (trial.test_index % 2 == 0) else "not_met")
            return judged(case, *chance.choices(["met", "not_met", "not_assessable"], k=chance.randint(1, 2)))
        if troubled:
            failure = chance.choice(["timeout", "credits_exhausted"])
            return chance.choice([LoseCase(case), skipped(case), executed(case, failure)])
        return executed(case)


@pytest.fixture(scope="module")
def plays():
    return [Play(seed) for seed in SEEDS]


def test_the_plays_reach_every_outcome_and_every_way_to_stop(plays):
    outcomes = {result.outcome for play in plays for result in play.events(CaseFinished)}
    stops = {play.state.stop and (play.state.stop.mode, play.state.stop.cause) for play in plays}

    assert outcomes == {"passed", "failed", "not_assessable", "error", "not_run"}
    assert stops == {
        None,
        ("after_current", "requested"),
        ("after_current", "credits_exhausted"),
        ("now", "requested"),
        ("now", "stalled"),
    }


def test_every_run_ends_once_and_nothing_follows(plays):
    for play in plays:
        assert play.events(RunFinished) == play.events()[-1:], play.seed


def test_every_case_has_one_result_and_is_counted_once(plays):
    for play in plays:
        results = play.events(CaseFinished)
        assert sorted(result.case for result in results) == list(range(play.state.cases)), play.seed
        planned = [result.outcome for result in results if result.case < play.state.planned]
        assert Counter(play.state.counts.model_dump()) == Counter(planned), play.seed
        assert play.state.agent_usage.calls == sum(result.execution is not None for result in results), play.seed
        assert play.state.judge_usage.calls == sum(result.grading is not None for result in results), play.seed


def test_the_first_final_result_wins(plays):
    for play in plays:
        latest_first = [command for step in play.steps for command in step.commands][::-1]
        executions = {each.case: each.execution for each in latest_first if isinstance(each, CaseExecuted)}
        gradings = {each.case: each.grading for each in latest_first if isinstance(each, CaseJudged)}
        for result in play.events(CaseFinished):
            assert result.execution in (None, executions.get(result.case)), play.seed
            assert result.grading in (None, gradings.get(result.case)), play.seed


def test_the_window_is_never_exceeded(plays):
    for play in plays:
        window, answering, unfinished = play.start.inputs.settings.concurrency, set(), set()
        for event in play.events():
            match event:
                case CasesReleased(first=first, count=count):
                    answering.update(range(first, first + count))
                    unfinished.update(range(first, first + count))
                case CaseAnswered(case=case):
                    answering.remove(case)
                case CaseFinished(case=case):
                    answering.discard(case)
                    unfinished.discard(case)
            assert len(answering) <= window, play.seed
            assert len(unfinished) <= window * OPEN_CASES_PER_SLOT, play.seed


def test_cases_are_released_once_in_order_and_never_after_a_stop(plays):
    for play in plays:
        cases = [case for each in play.events(CasesReleased) for case in range(each.first, each.first + each.count)]
        after_a_stop = [event for step in play.steps if step.state.stop for event in step.events]
        assert cases == list(range(len(cases))), play.seed
        assert not any(isinstance(event, CasesReleased) for event in after_a_stop), play.seed


def test_the_published_sequence_has_no_gaps(plays):
    for play in plays:
        records = [record for step in play.steps for record in outgoing.announcements(step.state, step.events)]
        sequence = [RUN_EVENTS.read(record).data.sequence for record in records]
        assert sequence == list(range(1, play.state.cases + 3)), play.seed


def test_the_stored_events_fold_to_the_same_state(plays):
    for play in plays:
        state = None
        for step in play.steps:
            state = fold(STORED.validate_json(STORED.dump_json(step.events)), state)
            assert state == step.state, play.seed


def test_the_sweeper_ends_a_run_wherever_its_workers_fall_silent(plays):
    for play in plays:
        state = random.Random(play.seed).choice(play.steps).state
        ended = fold(decide(state, [SWEEP], state.progressed_at + 2 * PATIENCE), state)
        assert (ended.closed, ended.counts.total) == (True, ended.planned), play.seed
        assert all(flip.finding for flip in ended.flips.values()), play.seed


def test_the_plays_reach_every_finding_by_both_methods(plays):
    flips = [flip for play in plays for flip in play.state.flips.values()]

    assert len({(flip.method, flip.finding) for flip in flips}) == 6
    assert {flip.obstacle for flip in flips} == {None, "not_graded", "real_actions", "stopped"}


def test_every_flip_is_settled_and_confirmed_only_on_enough_evidence(plays):
    for play in plays:
        for flip in play.state.flips.values():
            assert flip.finding is not None, play.seed
            assert (flip.finding != "unconfirmed") == (flip.evidence >= flip.needed), play.seed


def test_only_flips_are_retested_each_side_at_most_24_times_and_never_where_that_acts(plays):
    for play in plays:
        retests, baseline = (
            Counter((case.test_index, case.side) for case in play.state.retests.values()),
            play.start.baseline,
        )
        for (index, side), count in retests.items():
            assert index in play.state.flips, play.seed
            assert count <= 24, play.seed
            assert side == "candidate" if baseline.external else not baseline.acting_kinds, play.seed
