"""How often confirming flips cries wolf, how much it finds, and what it costs.

It drives the orchestrator's own `decide` and `evolve`. Only the agent is replaced, by dice: 160 tests pass
99% of the time, 10 pass 2%, and 30 pass between 30% and 90%. The change breaks five steady tests to 5%.
"""

import argparse
import random
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import reduce
from statistics import mean

from greenroom_common.api.comparisons import Tally
from greenroom_common.api.outcomes import VerdictCounts
from greenroom_common.api.runs import RecordedTest, RunSettings
from greenroom_common.messages.cases import CaseExecuted, CaseJudged, CaseReply, Execution, Grading
from greenroom_common.messages.inputs import FrozenInputs, FrozenTest
from greenroom_orchestrator.domain.decide import begin, decide
from greenroom_orchestrator.domain.events import Baseline, Event, RunStarted
from greenroom_orchestrator.domain.state import RunState, evolve

BROKEN = 5
_NOW = datetime(2000, 1, 1, tzinfo=UTC)
_SETTINGS = RunSettings(
    platform="website",
    simulation_platform="website",
    model="dice",
    tools={},
    allow_real_actions=False,
    repeats=1,
    concurrency=1000,
    reply_seconds=1,
)
_GRADINGS = {True: Grading(verdicts=VerdictCounts(met=1)), False: Grading(verdicts=VerdictCounts(not_met=1))}


@dataclass(frozen=True)
class Figures:
    comparisons_with_a_false_regression: float
    broken_tests_confirmed: float
    agent_calls: float
    flips: float


def play(before: Sequence[float], after: Sequence[float], dice: random.Random) -> RunState:
    tests = [FrozenTest(id=str(n), fingerprint="same", kind="replay", size=0) for n in range(len(before))]
    recorded = [
        RecordedTest(
            id=test.id, fingerprint="same", trials=Tally().plus("passed" if dice.random() < rate else "failed")
        )
        for test, rate in zip(tests, before, strict=True)
    ]
    shared = {"settings": _SETTINGS, "agent_ref": "agent", "external": False, "acting_kinds": []}
    started = RunStarted(
        at=_NOW,
        organisation_id="org",
        run_id="run",
        request_digest="",
        inputs=FrozenInputs(agent_id="agent", revision=2, folder="run", tests=tests, **shared),
        baseline=Baseline(run_id="old", judge_model="dice", tests=recorded, **shared),
        judge_model="dice",
        customer_model="dice",
    )
    run = evolve(None, started)
    events: list[Event] = begin(started)[1:]
    while not (run := reduce(evolve, events, run)).closed:
        replies: list[CaseReply] = []
        for number in sorted(run.answering):
            case, address = run.case(number), {"organisation_id": "org", "run_id": "run", "case": number}
            passed = dice.random() < (before if case.side == "baseline" else after)[case.test_index]
            replies += [
                CaseExecuted(**address, execution=Execution()),
                CaseJudged(**address, grading=_GRADINGS[passed]),
            ]
        events = decide(run, replies, _NOW)
    return run


def measure(comparisons: int, broken: int, seed: int = 0) -> Figures:
    dice, runs = random.Random(seed), []
    for _ in range(comparisons):
        before = [0.99] * 160 + [0.02] * 10 + [dice.uniform(0.3, 0.9) for _ in range(30)]
        run = play(before, [0.05] * broken + before[broken:], dice)
        regressed = [index for index, flip in run.flips.items() if flip.finding == "regressed"]
        found = sum(index < broken for index in regressed)
        runs.append((len(regressed) > found, found / broken if broken else 0, run.cases, len(run.flips)))
    return Figures(*(mean(column) for column in zip(*runs, strict=True)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--comparisons", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    for broken in (0, BROKEN):
        figures = measure(arguments.comparisons, broken, arguments.seed)
        found = f"{figures.broken_tests_confirmed:.1%} of them confirmed; " if broken else ""
        print(
            f"{broken} tests broken: {found}{figures.comparisons_with_a_false_regression:.1%} of comparisons report a "
            f"false regression; {figures.flips:.1f} flips and {figures.agent_calls:.0f} agent calls a comparison"
        )


if __name__ == "__main__":
    main()
