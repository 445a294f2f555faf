from collections import Counter
from collections.abc import Iterable
from decimal import Decimal
from typing import Annotated, Literal

from pydantic import PlainSerializer

from greenroom_common.api.base import Shape

Outcome = Literal["passed", "failed", "not_assessable", "error", "not_run"]
Verdict = Literal["met", "not_met", "not_assessable"]
Reason = Literal[
    "unverifiable",
    "judge_failed",
    "credits_exhausted",
    "interrupted",
    "timeout",
    "empty_answer",
    "context_too_long",
    "agent_unavailable",
    "customer_failed",
    "messages_exhausted",
    "stopped",
]


class OutcomeCounts(Shape):
    passed: int = 0
    failed: int = 0
    not_assessable: int = 0
    error: int = 0
    not_run: int = 0

    def plus(self, outcome: Outcome) -> OutcomeCounts:
        return self.model_copy(update={outcome: getattr(self, outcome) + 1})

    @property
    def graded(self) -> int:
        return self.passed + self.failed

    @property
    def total(self) -> int:
        return self.graded + self.not_assessable + self.error + self.not_run

    @property
    def pass_rate(self) -> float | None:
        return self.passed / self.graded if self.graded else None


class VerdictCounts(Shape):
    met: int = 0
    not_met: int = 0
    not_assessable: int = 0

    @classmethod
    def of(cls, verdicts: Iterable[Verdict]) -> VerdictCounts:
        return cls.model_validate(dict(Counter(verdicts)))


class Usage(Shape):
    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost: Annotated[Decimal, PlainSerializer(lambda amount: f"{amount:f}", str, when_used="json")] = Decimal(0)

    def __add__(self, other: Usage) -> Usage:
        if not other.calls:
            return self
        if not self.calls:
            return other
        return Usage(
            calls=self.calls + other.calls,
            input_tokens=self.input_tokens + other.input_tokens,
            output_tokens=self.output_tokens + other.output_tokens,
            cost=self.cost + other.cost,
        )


NO_USAGE = Usage()
