from decimal import Decimal
from pathlib import Path
from typing import Any

from pydantic import SerializerFunctionWrapHandler, ValidationError, field_serializer, field_validator

from greenroom_cli.errors import UsageError
from greenroom_common.api.agents import AgentConfig
from greenroom_common.api.base import Shape
from greenroom_common.api.comparisons import Comparison, TestSummary
from greenroom_common.api.outcomes import OutcomeCounts
from greenroom_common.api.problems import field_error
from greenroom_common.api.results import OPINION_NOTICE, Result
from greenroom_common.api.runs import Run
from greenroom_common.comparing.comparison import RunDigest

ALL_PASSED, SOME_FAILED, SOME_UNGRADED = 0, 1, 3


class Report(Shape):
    """What `--json` writes. It holds all that it takes to serve as another run's baseline."""

    run: Run
    results: list[Result]
    tests: list[TestSummary]
    comparison: Comparison | None = None
    agent: AgentConfig | None = None
    notice: str = OPINION_NOTICE

    @field_serializer("comparison", mode="wrap")
    def _always_three_lists(self, comparison: Comparison | None, usual: SerializerFunctionWrapHandler) -> Any:
        return usual(comparison) or {"baseline_run_id": None, "regressed": [], "improved": [], "unconfirmed": []}

    @field_validator("comparison", mode="before")
    @classmethod
    def _none_without_a_baseline(cls, given: Any) -> Any:
        return None if isinstance(given, dict) and given.get("baseline_run_id") is None else given

    def exit_status(self, *, regressions_only: bool = False) -> int:
        counts, comparison = self.run.counts, self.comparison
        all_graded = counts.graded == self.run.cases
        if not regressions_only:
            return SOME_FAILED if counts.failed else ALL_PASSED if all_graded else SOME_UNGRADED
        if comparison is None:
            return SOME_UNGRADED
        if comparison.regressed or self.new_failures:
            return SOME_FAILED
        unsettled = any(test.flip and test.flip.obstacle for test in comparison.tests)
        return ALL_PASSED if all_graded and not unsettled and not comparison.not_graded else SOME_UNGRADED

    @property
    def new_failures(self) -> list[str]:
        """A modified test is as new: the baseline says nothing about it."""
        new = {*self.comparison.added, *self.comparison.modified} if self.comparison else set()
        return [test.test_id for test in self.tests if test.trials.failed and test.test_id in new]


def read_report(path: Path) -> tuple[Report, RunDigest]:
    try:
        report = Report.model_validate_json(path.read_bytes(), extra="ignore")
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}") from None
    except ValidationError as error:
        fault = field_error(error.errors()[0])
        raise UsageError(f"{path} is not what `greenroom run --json` writes: {fault.field} {fault.message}") from None
    if report.agent is None:
        raise UsageError(f"{path} does not hold its agent. Use a report of `greenroom run`, or the id {report.run.id}.")
    return report, RunDigest(report.run, report.agent, report.results)


def is_report_file(name: str) -> bool:
    return name.lower().endswith(".json")


def counts_in_words(counts: OutcomeCounts) -> str:
    return ", ".join(f"{count} {outcome.replace('_', ' ')}" for outcome, count in counts if count)


def percent(share: float) -> str:
    """Never rounds to 100% or 0% what is not."""
    rounded = round(share * 100)
    return f"{rounded if share in {0, 1} else min(99, max(1, rounded))}%"


def amount(money: Decimal) -> str:
    """Exact, and never with an exponent."""
    return f"{money.normalize():,f}"


def cost_in_words(run: Run) -> str:
    """Empty if nothing had a price."""
    parts = {"agent": run.agent_usage.cost, "customer": run.customer_usage.cost, "judge": run.judge_usage.cost}
    listed = ", ".join(f"{name} {amount(cost)}" for name, cost in parts.items() if cost)
    return listed and f"Cost {amount(sum(parts.values(), Decimal(0)))}: {listed}."


def stop_in_words(run: Run) -> str:
    if run.stop is None:
        return ""
    cost, ceiling = (run.agent_usage + run.customer_usage + run.judge_usage).cost, run.settings.max_cost
    if run.stop.cause == "credits_exhausted" and ceiling is not None and cost >= ceiling:
        return f"The run was stopped: it reached its cost ceiling of {amount(ceiling)}."
    return f"The run was stopped: {run.stop.cause.replace('_', ' ')}."


def run_in_words(run: Run) -> str:
    rate = "nothing was graded" if run.pass_rate is None else f"pass rate {percent(run.pass_rate)}"
    partial = f" of the {run.counts.graded} graded" if 0 < run.counts.graded < run.cases else ""
    return f"{counts_in_words(run.counts)}; {rate}{partial}"
