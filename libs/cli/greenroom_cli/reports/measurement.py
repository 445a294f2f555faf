"""How far a judge model agrees with people's labels."""

from rich.console import Console
from rich.text import Text

from greenroom_cli.reports.report import percent
from greenroom_common.api.base import Shape
from greenroom_common.api.judging import Agreement
from greenroom_common.api.outcomes import Verdict


class Judged(Shape):
    id: str
    requirement: str
    label: Verdict
    verdict: Verdict
    explanation: str
    judge_failed: bool = False


class Measurement(Shape):
    agreement: list[Agreement]
    verdicts: list[Judged] = []


def print_measurement(measurement: Measurement, console: Console) -> None:
    def shown(value: float | None, as_share: bool = False) -> str:
        return "not known" if value is None else percent(value) if as_share else f"{value:.2f}"

    for each in measurement.agreement:
        console.print(Text(f"{each.judge_model}, on {each.verdicts} verdicts", "bold"))
        console.print(f"  balanced accuracy  {shown(each.balanced_accuracy)}")
        console.print(f"  kappa              {shown(each.kappa)}")
        share = "" if each.false_pass_rate is None else f" ({percent(each.false_pass_rate)} of the bad answers)"
        console.print(f"  false passes       {each.false_passes}{share}")
        console.print(f"  not assessable     {shown(each.not_assessable_rate, True)}, counted as wrong")
    if failed := sum(each.judge_failed for each in measurement.verdicts):
        console.print(f"For {failed} of them the judge gave no readable verdict; they count as not assessable.")
    if not measurement.agreement:
        console.print("No verdict has been marked yet. Give a labelled file, or mark some.")
