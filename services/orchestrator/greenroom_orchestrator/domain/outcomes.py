from greenroom_common.api.outcomes import Outcome, Reason
from greenroom_common.api.tests import TestKind
from greenroom_common.messages.cases import Grading


def outcome_of(grading: Grading, kind: TestKind) -> tuple[Outcome, Reason | None]:
    """Code derives the outcome from the verdicts. A model is never asked for it."""
    verdicts = grading.verdicts
    if grading.failure == "interrupted" or (grading.failure and kind == "simulation"):
        return "error", grading.failure
    if grading.failure:
        return "not_assessable", grading.failure
    if verdicts.not_met:
        return "failed", None
    if verdicts.not_assessable or not verdicts.met:
        return "not_assessable", "unverifiable"
    return "passed", None
