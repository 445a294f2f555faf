from collections.abc import Iterator

from greenroom.transport import Transport, once, path
from greenroom_common.api.comparisons import Comparison, Flip, TestSummary
from greenroom_common.api.judging import Agreement, AnswerToJudge, JudgedAnswer, Mark, NewMark
from greenroom_common.api.outcomes import Verdict
from greenroom_common.api.runs import Rejudge, Run


class ComparisonOperations:
    _api: Transport

    def test_summaries(self, run_id: str) -> Iterator[TestSummary]:
        return self._api.pages(TestSummary, path("runs", run_id, "tests"))

    def flips(self, run_id: str) -> list[Flip]:
        return self._api.call(list[Flip], "GET", path("runs", run_id, "flips"))

    def compare(self, run_id: str, baseline: str | None = None, *, only_moved: bool = False) -> Comparison:
        """Against the run's own baseline, or the run with this id."""
        url = path("runs", run_id, "comparison")
        return self._api.call(Comparison, "GET", url, baseline=baseline, only_moved=only_moved)

    def rejudge(self, run_id: str, judge_model: str, idempotency_key: str | None = None) -> Run:
        """Starts a run that judges this run's answers again."""
        url = path("runs", run_id, "rejudgements")
        return self._api.call(Run, "POST", url, Rejudge(judge_model=judge_model), once(idempotency_key))

    def mark(self, run_id: str, case: int, requirement: int, *, right: bool, should_be: Verdict | None = None) -> Mark:
        url = path("runs", run_id, "results", case, "marks", requirement)
        return self._api.call(Mark, "PUT", url, NewMark(right=right, should_be=should_be))

    def remove_mark(self, run_id: str, case: int, requirement: int) -> None:
        self._api.send("DELETE", path("runs", run_id, "results", case, "marks", requirement))

    def marks(self, run_id: str, *, case: int | None = None) -> Iterator[Mark]:
        return self._api.pages(Mark, path("runs", run_id, "marks"), case=case)

    def agreement(self) -> list[Agreement]:
        return self._api.call(list[Agreement], "GET", path("judge", "agreement"))

    def judge_answer(self, given: AnswerToJudge) -> JudgedAnswer:
        return self._api.call(JudgedAnswer, "POST", path("judge", "verdicts"), given)
