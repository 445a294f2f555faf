"""Whether a flip is more than noise. With no real change, at most 5% of comparisons confirm a regression.

Pairs: only fresh trials count, never the flip itself, which was picked for being extreme. If both sides
pass equally often, a pair is as likely to go one way as the other, so the evidence cannot grow on
average, and reaches n / 0.05 with a chance of at most 0.05 / n, however long it is watched.

Recorded: the baseline's trials helped to pick the flip, so one exact test of fixed size is corrected for
all the tests that were compared, not just those that flipped.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from math import comb

from greenroom_common.api.comparisons import Direction, Flip, Obstacle, Side, Tally
from greenroom_common.api.outcomes import Outcome

ERROR_RATE = 0.05
FOR, AGAINST, TIE = 1.8, 0.2, 0.85
GIVE_UP_BELOW = 0.4
MOST_PAIRS = 24
FRESH_TRIALS = 24
MOST_UNGRADED = 4


@dataclass(frozen=True, slots=True)
class Compared:
    """A test that is the same in both runs, and was graded in both."""

    test_id: str
    before: Tally
    after: Tally
    cannot_run: Obstacle | None = None
    """Why it cannot be run again at all."""

    @property
    def direction(self) -> Direction | None:
        gain = self.after.passed * self.before.graded - self.before.passed * self.after.graded
        return None if not gain else "better" if gain > 0 else "worse"


def find_flips(tests: list[Compared], *, baseline_runs: bool, same_judge: bool) -> list[Flip]:
    """Each flip is either settled already, or open for `next_round`."""
    flipped = [(test, direction) for test in tests if (direction := test.direction)]
    paired = baseline_runs and any(test.cannot_run is None for test, _ in flipped)
    # Where both methods are in use, they share the error rate.
    mixed = paired and any(test.cannot_run for test in tests)
    error_rate = ERROR_RATE / (2 if mixed else 1)
    return [
        Flip(test_id=test.test_id, direction=direction, method="pairs", needed=len(flipped) / error_rate)
        if baseline_runs and test.cannot_run is None
        else _against_the_record(test, direction, len(tests) / error_rate, same_judge)
        for test, direction in flipped
    ]


def next_round(flip: Flip) -> list[Side]:
    return ["baseline", "candidate"] if flip.method == "pairs" else ["candidate"] * FRESH_TRIALS


def after_round(flip: Flip, outcomes: Sequence[tuple[Side, Outcome]]) -> Flip:
    candidate = flip.candidate
    for side, outcome in outcomes:
        candidate = candidate.plus(outcome) if side == "candidate" else candidate
    if flip.method == "recorded":
        tested = _exactly_tested(flip.model_copy(update={"candidate": candidate}))
        return (
            tested
            if tested.finding
            else given_up(tested, "not_graded" if candidate.ungraded >= MOST_UNGRADED else None)
        )
    old, new = dict(outcomes)["baseline"], dict(outcomes)["candidate"]
    baseline, evidence = flip.baseline.plus(old), flip.evidence * _factor(flip.direction, old, new)
    flip = flip.model_copy(update={"baseline": baseline, "candidate": candidate, "evidence": evidence})
    if evidence >= flip.needed:
        return _confirmed(flip)
    if baseline.ungraded + candidate.ungraded >= MOST_UNGRADED:
        return given_up(flip, "not_graded")
    pairs = candidate.graded + candidate.ungraded
    return given_up(flip, None) if evidence < GIVE_UP_BELOW or pairs >= MOST_PAIRS else flip


def given_up(flip: Flip, obstacle: Obstacle | None) -> Flip:
    return flip.model_copy(update={"finding": "unconfirmed", "obstacle": obstacle})


def _factor(direction: Direction, old: Outcome, new: Outcome) -> float:
    if not {old, new} <= {"passed", "failed"}:
        return 1
    return TIE if old == new else FOR if (new == "failed") == (direction == "worse") else AGAINST


def _against_the_record(test: Compared, direction: Direction, needed: float, same_judge: bool) -> Flip:
    flip = Flip(test_id=test.test_id, direction=direction, method="recorded", baseline=test.before, needed=needed)
    if not same_judge:
        # A retest would have put both sides before one judge, so whatever prevented it is the cause.
        return given_up(flip, test.cannot_run if test.cannot_run in {"real_actions", "stopped"} else "other_judge")
    if test.cannot_run:
        tested = _exactly_tested(flip.model_copy(update={"candidate": test.after}))
        return tested if tested.finding else given_up(tested, test.cannot_run)
    clearest = Tally(failed=FRESH_TRIALS) if direction == "worse" else Tally(passed=FRESH_TRIALS)
    hopeless = 1 / _fisher(test.before, clearest, direction) < needed
    return given_up(flip, "too_few_trials") if hopeless else flip


def _exactly_tested(flip: Flip) -> Flip:
    flip = flip.model_copy(update={"evidence": 1 / _fisher(flip.baseline, flip.candidate, flip.direction)})
    return _confirmed(flip) if flip.evidence >= flip.needed else flip


def _fisher(before: Tally, after: Tally, direction: Direction) -> float:
    """One-sided: the chance of a split of the passes at least this lopsided, if the sides do not differ."""
    ahead, behind = (before, after) if direction == "worse" else (after, before)
    passes = ahead.passed + behind.passed
    ways = sum(
        comb(ahead.graded, own) * comb(behind.graded, passes - own)
        for own in range(ahead.passed, min(passes, ahead.graded) + 1)
    )
    return max(ways / comb(ahead.graded + behind.graded, passes), 1e-300)


def _confirmed(flip: Flip) -> Flip:
    return flip.model_copy(update={"finding": "regressed" if flip.direction == "worse" else "improved"})
