import pytest

from greenroom_common.api.comparisons import Tally
from greenroom_common.comparing.confirmation import Compared, after_round, find_flips


def worse(cannot_run=None, trials=1):
    return Compared("hours", Tally(passed=trials), Tally(failed=trials), cannot_run)


def test_the_exact_test_is_corrected_for_every_test_compared():
    steady = Compared("nuts", Tally(passed=4), Tally(passed=4))

    def flip_among(others):
        return find_flips([worse("not_retested", 4), *[steady] * others], baseline_runs=False, same_judge=True)[0]

    # Of the 70 ways to place four passes among eight trials, one is this lopsided.
    assert flip_among(2).evidence == pytest.approx(70)
    assert (flip_among(2).finding, flip_among(3).finding) == ("regressed", "unconfirmed")


def test_ungraded_pairs_count_towards_the_most_that_are_run():
    [flip] = find_flips([worse()], baseline_runs=True, same_judge=True)
    wavering = [("passed", "error")] * 3 + [("passed", "failed"), *[("passed", "passed")] * 3] * 10

    for old, new in wavering:
        flip = flip if flip.finding else after_round(flip, [("baseline", old), ("candidate", new)])

    assert (flip.finding, flip.baseline.passed) == ("unconfirmed", 24)


@pytest.mark.parametrize(
    ("cannot_run", "obstacle"), [(None, "other_judge"), ("not_retested", "other_judge"), ("stopped", "stopped")]
)
def test_another_judges_recorded_trials_confirm_nothing(cannot_run, obstacle):
    [flip] = find_flips([worse(cannot_run, 20)], baseline_runs=False, same_judge=False)
    assert (flip.finding, flip.obstacle) == ("unconfirmed", obstacle)
