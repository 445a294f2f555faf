"""From a run's own trials and its baseline to the flips that it has to confirm."""

from greenroom_common.api.comparisons import Flip, Obstacle, Tally
from greenroom_common.comparing.confirmation import Compared, find_flips
from greenroom_common.messages.inputs import FrozenTest
from greenroom_orchestrator.domain.events import Baseline
from greenroom_orchestrator.domain.state import RunState


def flips_of(run: RunState, baseline: Baseline) -> dict[int, Flip]:
    """By the index of their test."""
    tests, recorded = run.started.inputs.tests, {test.id: test for test in baseline.tests}
    compared = [
        Compared(test.id, old.trials, tally, _why_not_again(run, baseline, test))
        for index, test in enumerate(tests)
        if (old := recorded.get(test.id))
        and old.fingerprint == test.fingerprint
        and old.trials.graded
        and (tally := run.tallies.get(index) or Tally()).graded
    ]
    same_judge = baseline.judge_model == run.started.judge_model
    index_of = {test.id: index for index, test in enumerate(tests)}
    flips = find_flips(compared, baseline_runs=not baseline.external, same_judge=same_judge)
    return {index_of[flip.test_id]: flip for flip in flips}


def _why_not_again(run: RunState, baseline: Baseline, test: FrozenTest) -> Obstacle | None:
    inputs = run.started.inputs
    acting = {*inputs.acting_kinds, *(() if baseline.external else baseline.acting_kinds)}
    if test.acts_among(acting) and not inputs.settings.retest_real_actions:
        return "real_actions"
    return "stopped" if run.stop else None
