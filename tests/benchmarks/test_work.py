import pytest

from benchmarks.speed.work import Work, WorkNotDone

WORK = Work("replay", 10)
RIGHT = [*((f"t{n}", "passed") for n in range(9)), ("t9", "failed")]
CALLS = {"agent": 10, "judge": 10}


@pytest.mark.parametrize(
    ("outcomes", "calls", "complaint"),
    [
        (RIGHT[1:], CALLS, "gave 9 results for 10 tests"),
        ([RIGHT[1], *RIGHT[1:]], CALLS, "t0 should have passed, and is missing"),
        ([("t0", "failed"), *RIGHT[1:9], ("t9", "passed")], CALLS, "wrong outcome for 2 of 10"),
        ([*RIGHT[:9], ("t9", "error")], CALLS, "t9 should have failed, and is error"),
        (RIGHT, {"agent": 10, "judge": 1}, "made the model calls"),
        (RIGHT, {**CALLS, "requirements": 10}, "made the model calls"),
    ],
)
def test_only_the_right_outcomes_from_the_right_calls_count_as_the_work(outcomes, calls, complaint):
    WORK.check("A tool", RIGHT[::-1], CALLS)

    with pytest.raises(WorkNotDone, match=complaint):
        WORK.check("A tool", outcomes, calls)


@pytest.mark.parametrize(
    ("work", "seconds"),
    [(Work("replay", 200, 500), 2.5), (Work("replay", 64, 500), 1), (Work("simulation", 25, 500), 6.5)],
)
def test_the_calls_alone_need_their_waves_and_one_last_judging(work, seconds):
    assert work.seconds_of_the_calls(64) == seconds
