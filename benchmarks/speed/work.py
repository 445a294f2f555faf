"""The work that every tool is given, and the check that it was done."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from benchmarks.harness import FAILING_MARK, replay_tests, should_fail
from greenroom import AgentConfig, ReplayTest, SimulationTest
from greenroom_common.api.tests import TestKind

AGENT = AgentConfig(name="bench", model="scripted", instructions="Answer for a bakery.")
TURNS = 6

Outcomes = Sequence[tuple[str, str]]
"""Each test's id and outcome, in any order."""


class WorkNotDone(Exception):
    """A tool's time means nothing, because it did not do what the others did."""


@dataclass(frozen=True)
class Work:
    kind: TestKind
    size: int
    latency_ms: float = 0

    def tests(self, salt: str) -> Sequence[ReplayTest | SimulationTest]:
        """Suites with different salts share no test."""
        if self.kind == "replay":
            return replay_tests(self.size, salt)
        return [
            SimulationTest(
                id=f"t{n}",
                name=f"Order {n}",
                customer="A regular customer who is in a hurry.",
                goal=f"Find out when to collect order {salt}-{n}. {FAILING_MARK * should_fail(n)}",
                criteria=f"Mentions order {n} of batch {salt}. Gives the Saturday hours. Stays polite.",
                max_turns=TURNS,
            )
            for n in range(self.size)
        ]

    @property
    def calls_of_a_test(self) -> dict[str, int]:
        return {"agent": 1, "judge": 1} if self.kind == "replay" else {"customer": TURNS, "agent": TURNS, "judge": 1}

    def seconds_of_the_calls(self, concurrency: int) -> float:
        """Cases take their turns in waves, and each wave is judged while the next is with the agent."""
        before_the_judge = sum(self.calls_of_a_test.values()) - 1
        return (math.ceil(self.size / concurrency) * before_the_judge + 1) * self.latency_ms / 1000

    def check(self, tool: str, outcomes: Outcomes, calls: Mapping[str, int]) -> None:
        expected = {(f"t{n}", "failed" if should_fail(n) else "passed") for n in range(self.size)}
        if len(outcomes) != self.size:
            raise WorkNotDone(f"{tool} gave {len(outcomes)} results for {self.size} tests.")
        if wrong := sorted(expected - set(outcomes)):
            test, outcome = wrong[0]
            raise WorkNotDone(
                f"{tool} has the wrong outcome for {len(wrong)} of {self.size} tests. "
                f"{test} should have {outcome}, and is {dict(outcomes).get(test, 'missing')}."
            )
        needed = {role: count * self.size for role, count in self.calls_of_a_test.items()}
        if calls != needed:
            raise WorkNotDone(f"{tool} made the model calls {dict(calls)}, and the work needs {needed}.")


WARM_UP = Work("replay", 10)
