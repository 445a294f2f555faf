"""Short ways to write a run's events and the commands that it gets."""

from datetime import UTC, datetime, timedelta
from functools import reduce

from greenroom_common.api.comparisons import Tally
from greenroom_common.api.outcomes import Usage, VerdictCounts
from greenroom_common.api.runs import RecordedTest, RunSettings
from greenroom_common.messages.cases import CaseExecuted, CaseJudged, CaseSkipped, Execution, Grading
from greenroom_common.messages.inputs import FrozenInputs, FrozenTest
from greenroom_orchestrator.domain.decide import Sweep
from greenroom_orchestrator.domain.events import Baseline, RunStarted
from greenroom_orchestrator.domain.state import evolve

START = datetime(2027, 1, 1, tzinfo=UTC)
PATIENCE = timedelta(hours=1)
SWEEP = Sweep(PATIENCE, watched_since=START)
ONE_CALL = Usage(calls=1, input_tokens=30, output_tokens=7, cost="0.00012")
ADDRESS = {"organisation_id": "org", "run_id": "run"}


def started(tests=1, concurrency=64, repeats=1, reply_seconds=120, revision=1):
    inputs = FrozenInputs(
        agent_id="agent",
        revision=revision,
        agent_ref="run/agent",
        settings=RunSettings(
            platform="website",
            simulation_platform="website",
            tools={},
            allow_real_actions=False,
            model="model",
            repeats=repeats,
            concurrency=concurrency,
            reply_seconds=reply_seconds,
        ),
        folder="run/tests",
        tests=[FrozenTest(id=f"t{n}", fingerprint=f"f{n}", kind="replay", size=10) for n in range(tests)],
    )
    return RunStarted(
        at=START, **ADDRESS, request_digest="digest", inputs=inputs, judge_model="judge", customer_model="customer"
    )


def with_baseline(start, passes, trials=1, external=False, acting_kinds=()):
    """`passes` has, for each test, how many of the baseline's trials passed."""
    baseline = Baseline(
        run_id="old",
        settings=start.inputs.settings,
        judge_model=start.judge_model,
        agent_ref="old/agent",
        external=external,
        acting_kinds=list(acting_kinds),
        tests=[
            RecordedTest(id=test.id, fingerprint=test.fingerprint, trials=Tally(passed=count, failed=trials - count))
            for test, count in zip(start.inputs.tests, passes, strict=True)
        ],
    )
    return start.model_copy(update={"baseline": baseline})


def executed(case, failure=None):
    execution = Execution(failure=failure, performance_ref=f"run/{case}/performance", usage=ONE_CALL, started_at=START)
    return CaseExecuted(**ADDRESS, case=case, execution=execution)


def judged(case, *verdicts, failure=None):
    grading = Grading(failure=failure, verdicts=VerdictCounts.of(verdicts), usage=ONE_CALL)
    return CaseJudged(**ADDRESS, case=case, grading=grading)


def skipped(case):
    return CaseSkipped(**ADDRESS, case=case)


def fold(events, run=None):
    return reduce(evolve, events, run)
