"""Given these events, when these commands, then these events."""

from datetime import timedelta

import pytest

from greenroom_orchestrator.domain.decide import SILENT_REPLIES, STOP_GRACE, LoseCase, RequestStop, Sweep, begin, decide
from greenroom_orchestrator.domain.events import CaseAnswered, CaseFinished, CasesReleased, RunFinished, StopRequested
from tests.orchestrator.runs import PATIENCE, START, SWEEP, executed, fold, judged, skipped, started

MOMENT = timedelta(milliseconds=1)
END = RunFinished(at=START)


def released(first, count):
    return CasesReleased(at=START, first=first, count=count)


def answered(case, at=START):
    return CaseAnswered(at=at, case=case, execution=executed(case).execution)


def finished(case, outcome, reason=None):
    return CaseFinished(at=START, case=case, sequence=case + 2, outcome=outcome, reason=reason)


def stopped(mode, cause="requested"):
    return StopRequested(at=START, mode=mode, cause=cause)


def gist(events):
    """Without the times, sequence numbers and attachments, which have tests of their own."""
    return [event.model_dump(exclude={"at", "sequence", "execution", "grading"}) for event in events]


def when(given, *commands, after=timedelta()):
    return gist(decide(fold(given), commands, START + after))


def then(*events):
    return gist(events)


ANSWERING = [started(), released(0, 1)]
JUDGING = [*ANSWERING, answered(0)]
# Case 0 is with the judge, case 1 with the executor, and case 2 waits.
MIDWAY = [started(3, concurrency=1), released(0, 1), answered(0), released(1, 1)]
STOPPED_NOW = [*MIDWAY, stopped("now"), finished(2, "not_run", "stopped"), finished(0, "error", "interrupted")]


@pytest.mark.parametrize(("tests", "repeats", "count"), [(1, 1, 1), (1, 3, 3), (3, 2, 4)])
def test_a_run_begins_by_releasing_as_many_cases_as_its_window_holds(tests, repeats, count):
    start = started(tests, concurrency=4, repeats=repeats)
    assert begin(start) == [start, released(0, count)]


def test_an_answer_goes_to_the_judge_and_frees_its_slot():
    given = [started(3, concurrency=1), released(0, 1)]
    assert when(given, executed(0)) == then(answered(0), released(1, 1))


def test_a_slow_judge_holds_back_further_releases():
    given = [started(9, concurrency=1), released(0, 1), answered(0), released(1, 1), answered(1), released(2, 1)]
    assert when(given, executed(2)) == then(answered(2))
    assert when([*given, answered(2)], judged(0, "met")) == then(finished(0, "passed"), released(3, 1))


def test_a_batch_of_replies_is_followed_by_one_release():
    given = [started(9, concurrency=2), released(0, 2)]
    assert when(given, executed(1), executed(0)) == then(answered(1), answered(0), released(2, 2))


@pytest.mark.parametrize(
    ("verdicts", "failure", "outcome", "reason"),
    [
        (["met", "met"], None, "passed", None),
        (["met", "not_met"], None, "failed", None),
        (["not_assessable", "not_met"], None, "failed", None),
        (["met", "not_assessable"], None, "not_assessable", "unverifiable"),
        ([], None, "not_assessable", "unverifiable"),
        ([], "judge_failed", "not_assessable", "judge_failed"),
        ([], "interrupted", "error", "interrupted"),
    ],
)
def test_the_outcome_follows_from_the_verdicts(verdicts, failure, outcome, reason):
    assert when(JUDGING, judged(0, *verdicts, failure=failure)) == then(finished(0, outcome, reason), END)


@pytest.mark.parametrize("failure", ["timeout", "empty_answer", "agent_unavailable", "interrupted"])
def test_a_case_without_an_answer_is_an_error_and_is_not_judged(failure):
    assert when(ANSWERING, executed(0, failure)) == then(finished(0, "error", failure), END)


def test_a_result_carries_its_answer_its_grading_and_the_next_sequence_number():
    result, _ = decide(fold(JUDGING), [judged(0, "met")], START + MOMENT)

    assert (result.execution, result.grading) == (executed(0).execution, judged(0, "met").grading)
    assert (result.sequence, result.at) == (2, START + MOMENT)


def test_the_first_final_result_wins_within_a_batch_too():
    assert when(MIDWAY, judged(0, "not_met"), judged(0, "met"), LoseCase(0)) == then(finished(0, "failed"))


@pytest.mark.parametrize(
    "command",
    [executed(0), executed(0, "timeout"), skipped(0), judged(1, "met"), executed(2), LoseCase(2), skipped(99)],
)
def test_a_repeated_or_misplaced_reply_decides_nothing(command):
    assert when(MIDWAY, command) == []


@pytest.mark.parametrize("command", [executed(0), judged(0, "not_met"), LoseCase(0), RequestStop("now"), SWEEP])
def test_a_finished_run_decides_nothing(command):
    assert when([*JUDGING, finished(0, "passed"), END], command, after=2 * PATIENCE) == []


@pytest.mark.parametrize("given", [ANSWERING, JUDGING])
def test_a_case_whose_message_was_lost_is_an_error(given):
    assert when(given, LoseCase(0)) == then(finished(0, "error", "interrupted"), END)


def test_stop_after_current_ends_only_the_waiting_cases():
    assert when(MIDWAY, RequestStop("after_current")) == then(
        stopped("after_current"), finished(2, "not_run", "stopped")
    )


def test_after_stop_after_current_a_case_is_judged_if_it_had_begun_and_not_run_otherwise():
    given = [*MIDWAY, stopped("after_current"), finished(2, "not_run", "stopped")]

    assert when(given, executed(1), judged(1, "met")) == then(answered(1), finished(1, "passed"))
    assert when(given, skipped(1), judged(0, "met")) == then(
        finished(1, "not_run", "stopped"), finished(0, "passed"), END
    )


def test_stop_now_also_interrupts_the_cases_that_are_being_judged():
    assert when(MIDWAY, RequestStop("now")) == then(*STOPPED_NOW[len(MIDWAY) :])


def test_after_stop_now_the_executor_says_whether_a_case_had_begun():
    assert when(STOPPED_NOW, executed(1)) == then(finished(1, "error", "interrupted"), END)
    assert when(STOPPED_NOW, skipped(1)) == then(finished(1, "not_run", "stopped"), END)


def test_a_stop_can_be_hardened_but_not_repeated_or_softened():
    gently = [*MIDWAY, stopped("after_current"), finished(2, "not_run", "stopped")]

    assert when(gently, RequestStop("now")) == then(stopped("now"), finished(0, "error", "interrupted"))
    assert when(gently, RequestStop("after_current")) == []
    assert when(STOPPED_NOW, RequestStop("now"), RequestStop("after_current")) == []


@pytest.mark.parametrize(
    ("reply", "result"),
    [
        (executed(1, "credits_exhausted"), finished(1, "error", "credits_exhausted")),
        (judged(0, failure="credits_exhausted"), finished(0, "not_assessable", "credits_exhausted")),
    ],
)
def test_an_exhausted_quota_stops_the_run_and_is_the_reason_for_what_is_not_run(reply, result):
    assert when(MIDWAY, reply) == then(
        result, stopped("after_current", "credits_exhausted"), finished(2, "not_run", "credits_exhausted")
    )


def test_the_sweeper_ends_a_run_that_makes_no_progress():
    assert when(MIDWAY, SWEEP, after=PATIENCE) == []
    assert when(MIDWAY, SWEEP, after=PATIENCE + MOMENT) == then(
        stopped("now", "stalled"),
        finished(2, "not_run", "stopped"),
        finished(0, "error", "interrupted"),
        finished(1, "error", "interrupted"),
        END,
    )


def test_the_sweeper_counts_from_the_latest_progress():
    assert when([*MIDWAY, answered(1, at=START + PATIENCE), released(2, 1)], SWEEP, after=2 * PATIENCE) == []


def test_time_without_an_orchestrator_is_not_held_against_a_run():
    assert when(MIDWAY, Sweep(PATIENCE, watched_since=START + PATIENCE), after=2 * PATIENCE) == []


def test_the_sweeper_waits_longer_for_a_run_that_allows_slow_replies():
    given = [started(reply_seconds=900), released(0, 1)]
    assert when(given, SWEEP, after=timedelta(seconds=900 * SILENT_REPLIES)) == []


def test_a_run_stopped_now_does_not_wait_long_for_a_silent_executor():
    assert when(STOPPED_NOW, SWEEP, after=STOP_GRACE) == []
    assert when(STOPPED_NOW, SWEEP, after=STOP_GRACE + MOMENT) == then(finished(1, "error", "interrupted"), END)
