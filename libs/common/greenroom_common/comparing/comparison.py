from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from greenroom_common.api.agents import AgentConfig
from greenroom_common.api.comparisons import Comparison, Flip, RequirementComparison, Sample, Tally, TestComparison
from greenroom_common.api.outcomes import Outcome, Verdict, VerdictCounts
from greenroom_common.api.results import Result
from greenroom_common.api.runs import RecordedBaseline, RecordedTest, Run
from greenroom_common.api.tests import TestKind
from greenroom_common.comparing.changes import changes
from greenroom_common.comparing.confirmation import Compared, find_flips

SAMPLE_CHARACTERS = 4000


@dataclass
class _Trials:
    fingerprint: str
    kind: TestKind = "replay"
    title: str = ""
    tally: Tally = field(default_factory=Tally)
    verdicts: defaultdict[str, list[Verdict]] = field(default_factory=lambda: defaultdict(list))
    samples: dict[Outcome, Sample] = field(default_factory=dict)


class RunDigest:
    """As much of a run as a comparison needs. Results are added in portions, and are not kept."""

    def __init__(self, run: Run, agent: AgentConfig, results: Iterable[Result] = ()) -> None:
        self.run = run
        self.agent = agent
        self.tests: dict[str, _Trials] = {}
        self.add(results)

    def add(self, results: Iterable[Result]) -> None:
        for result in results:
            if (trials := self.tests.get(result.test_id)) is None:
                trials = self.tests[result.test_id] = _Trials(result.test_fingerprint, result.kind, result.title[:200])
            trials.tally = trials.tally.plus(result.outcome)
            for each in result.requirements:
                trials.verdicts[each.text].append(each.verdict)
            if result.outcome not in trials.samples:
                trials.samples[result.outcome] = _sample(result)

    def add_recorded(self, tests: Iterable[RecordedTest]) -> None:
        """Tests whose results are gone, or need not be read."""
        self.tests |= {test.id: _Trials(test.fingerprint, tally=test.trials) for test in tests}

    def as_baseline(self) -> RecordedBaseline:
        run = self.run
        tests = [
            RecordedTest(id=name, fingerprint=each.fingerprint, trials=each.tally) for name, each in self.tests.items()
        ]
        return RecordedBaseline(
            run_id=run.id, agent=self.agent, settings=run.settings, judge_model=run.judge_model, tests=tests
        )


def steady(before: Iterable[RecordedTest], after: Iterable[RecordedTest]) -> set[str]:
    """The tests that passed every trial of both runs. All their requirements were met, so none can have moved."""
    old, new = ({(test.id, test.fingerprint) for test in side if test.trials.all_passed} for side in (before, after))
    return {test_id for test_id, _ in old & new}


def compare(
    before: RunDigest, after: RunDigest, flips: Sequence[Flip] | None, *, only_moved: bool = False
) -> Comparison:
    """`flips` are those that `after` confirmed against `before`. Without them, only recorded trials speak."""
    old, new = before.tests, after.tests
    shared = [name for name in new if name in old]
    same = [name for name in shared if old[name].fingerprint == new[name].fingerprint]
    graded = [name for name in same if old[name].tally.graded and new[name].tally.graded]
    if flips is None:
        compared = [Compared(name, old[name].tally, new[name].tally, "not_retested") for name in graded]
        flips = find_flips(compared, baseline_runs=False, same_judge=before.run.judge_model == after.run.judge_model)
    flip_of = {flip.test_id: flip for flip in flips}
    shown = [name for name in graded if not (only_moved and old[name].tally.all_passed and new[name].tally.all_passed)]
    tests = [_test_comparison(name, old[name], new[name], flip_of.get(name)) for name in shown]
    in_both = set(graded)
    return Comparison(
        baseline_run_id=before.run.id,
        run_id=after.run.id,
        agent_changes=changes(*(side.agent.model_dump(exclude_defaults=True) for side in (before, after))),
        settings_changes=changes(_settings(before.run), _settings(after.run)),
        regressed=[flip.test_id for flip in flips if flip.finding == "regressed"],
        improved=[flip.test_id for flip in flips if flip.finding == "improved"],
        unconfirmed=[flip.test_id for flip in flips if flip.finding in {"unconfirmed", None}],
        added=[name for name in new if name not in old],
        removed=[name for name in old if name not in new],
        modified=[name for name in shared if old[name].fingerprint != new[name].fingerprint],
        not_graded=[name for name in same if not (old[name].tally.graded and new[name].tally.graded)],
        titles={name: each.title for name, each in (old | new).items() if each.title and name not in in_both},
        compared=len(graded),
        tests=[test for test in tests if test.moved or not only_moved],
    )


def _test_comparison(test_id: str, old: _Trials, new: _Trials, flip: Flip | None) -> TestComparison:
    better = flip is not None and flip.direction == "better"
    return TestComparison(
        test_id=test_id,
        kind=new.kind,
        title=new.title,
        before=old.tally,
        after=new.tally,
        flip=flip,
        requirements=[
            _requirement(text, old.verdicts[text], new.verdicts[text]) for text in {**new.verdicts, **old.verdicts}
        ],
        before_sample=_preferring(old, "failed" if better else "passed"),
        after_sample=_preferring(new, "passed" if better else "failed"),
    )


def _requirement(text: str, old: Sequence[Verdict], new: Sequence[Verdict]) -> RequirementComparison:
    moved = any(old.count(verdict) * len(new) != new.count(verdict) * len(old) for verdict in {*old, *new})
    return RequirementComparison(text=text, before=VerdictCounts.of(old), after=VerdictCounts.of(new), moved=moved)


def _preferring(trials: _Trials, outcome: Outcome) -> Sample:
    if not getattr(trials.tally, outcome):
        outcome = "passed" if outcome == "failed" else "failed"
    return trials.samples.get(outcome) or Sample(case=0, outcome=outcome, answer="", faults=[])


def _sample(result: Result) -> Sample:
    chat = "\n".join(f"{turn.role.capitalize()}: {turn.text}" for turn in result.transcript) if result.persona else None
    answer = (chat or result.answer or "")[:SAMPLE_CHARACTERS]
    return Sample(case=result.case, outcome=result.outcome, answer=answer, faults=result.faults)


def _settings(run: Run) -> dict[str, Any]:
    return {**run.settings.model_dump(), "judge_model": run.judge_model, "customer_model": run.customer_model}
