from greenroom_common.api.base import Shape
from greenroom_common.api.outcomes import OutcomeCounts
from greenroom_common.api.results import OPINION_NOTICE, Result
from greenroom_common.api.runs import Run

ALL_PASSED, SOME_FAILED, SOME_UNGRADED = 0, 1, 3


class Report(Shape):
    """What `--json` writes."""

    run: Run
    results: list[Result]
    notice: str = OPINION_NOTICE

    @property
    def exit_status(self) -> int:
        counts = self.run.counts
        if counts.failed:
            return SOME_FAILED
        return ALL_PASSED if counts.passed == self.run.cases else SOME_UNGRADED


def counts_in_words(counts: OutcomeCounts) -> str:
    return ", ".join(
        f"{count} {outcome.replace('_', ' ')}{'s' * (outcome == 'error' and count > 1)}"
        for outcome, count in counts
        if count
    )


def title_of(result: Result) -> str:
    """A replay test has no title of its own: it is known by the message that was tested."""
    return result.name or next(turn.text for turn in reversed(result.transcript) if turn.role == "customer")


def faults_of(result: Result) -> list[str]:
    """Why a case did not pass, a line for each cause."""
    marks = {"not_met": "Not met", "not_assessable": "Not assessable"}
    faults = [
        f"{marks[each.verdict]}: {each.text} – {each.explanation}"
        for each in result.requirements
        if each.verdict in marks
    ]
    return faults or [": ".join(filter(None, (result.reason, result.detail)))] * bool(result.reason)
