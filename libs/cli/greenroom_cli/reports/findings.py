"""A comparison in words, for the terminal and for Markdown alike."""

from greenroom_common.api.comparisons import Comparison, Flip, Obstacle, RequirementComparison, Tally, TestComparison

MOST_IDS = 20
_ORDER = ("regressed", "improved", "unconfirmed")
_OBSTACLES: dict[Obstacle, str] = {
    "too_few_trials": "the baseline has too few trials to confirm anything; record one with more --repeats, at least 5",
    "real_actions": "it takes real actions, so it was not run again; --retest-real-actions would",
    "other_judge": "the runs were judged by different models, so the judge may be all that changed",
    "not_graded": "its retests could not be graded",
    "stopped": "the run was stopped",
    "not_retested": "it was not run again; `greenroom run --baseline` does that",
}


def headline(comparison: Comparison) -> str:
    regressed, improved, unconfirmed = (len(getattr(comparison, finding)) for finding in _ORDER)
    if not (regressed or improved or unconfirmed):
        return f"No test flipped, of {len(comparison.tests)} compared." if comparison.tests else "No test was compared."
    regressions = f"{regressed or 'No'} confirmed regression{'s' * (regressed > 1)}"
    return f"{regressions}, {improved} improved, {unconfirmed} unconfirmed."


def flipped(comparison: Comparison) -> list[tuple[TestComparison, Flip]]:
    """Confirmed regressions first."""
    moved = [(test, test.flip) for test in comparison.tests if test.flip]
    return sorted(moved, key=lambda pair: _ORDER.index(pair[1].finding or "unconfirmed"))


def passes(tally: Tally) -> str:
    return f"{tally.passed}/{tally.graded}"


def movement(requirement: RequirementComparison) -> str:
    before, now = (
        f"{side.met}/{side.met + side.not_met + side.not_assessable}"
        for side in (requirement.before, requirement.after)
    )
    return f"Met {before} before, {now} now"


def evidence_in_words(flip: Flip) -> str:
    trials = f"the baseline passed {passes(flip.baseline)} and this run {passes(flip.candidate)}"
    if flip.obstacle:
        standing_in = "The baseline's recorded trials stand in. " if flip.obstacle == "too_few_trials" else ""
        return f"{standing_in}Not settled: {_OBSTACLES[flip.obstacle]}."
    source = "Run again," if flip.method == "pairs" else "The baseline's recorded trials stand in:"
    return f"{source} {trials}{', which could be noise' if flip.finding == 'unconfirmed' else ''}."


def listed_apart(comparison: Comparison) -> list[tuple[str, str]]:
    groups = {
        "Did not flip, but a requirement moved": [
            test.test_id for test in comparison.tests if not test.flip and any(each.moved for each in test.requirements)
        ],
        "Added": comparison.added,
        "Removed": comparison.removed,
        "Modified, so not compared": comparison.modified,
        "Not graded in one run or both": comparison.not_graded,
    }
    return [(heading, some_of(ids)) for heading, ids in groups.items() if ids]


def some_of(ids: list[str]) -> str:
    return ", ".join(ids[:MOST_IDS]) + (f" and {len(ids) - MOST_IDS} more" if len(ids) > MOST_IDS else "")
