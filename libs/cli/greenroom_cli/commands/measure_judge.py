import random
from argparse import Namespace
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from rich.console import Console
from rich.text import Text

from greenroom import Greenroom, ModelOrAgentFailed
from greenroom_cli.environment import read_settings
from greenroom_cli.errors import UsageError
from greenroom_cli.reports.outputs import Outputs
from greenroom_cli.reports.report import percent
from greenroom_cli.stack.access import connection
from greenroom_cli.suites.labelled import LabelledAnswer, read_labelled
from greenroom_cli.terminal import say
from greenroom_common.api.base import Shape
from greenroom_common.api.judging import Agreement, AnswerToJudge
from greenroom_common.api.outcomes import Verdict
from greenroom_common.comparing.agreement import agreement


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


def main(arguments: Namespace) -> int:
    outputs, settings = Outputs(arguments, [arguments.file]), read_settings()
    rows = read_labelled(arguments.file) if arguments.file else None
    with connection(arguments.server, settings, needs_model=rows is not None) as client:
        measurement = Measurement(agreement=client.agreement()) if rows is None else _measure(client, rows, arguments)
    outputs.write_json(measurement)
    _print(measurement, outputs.console)
    return 0


def _measure(client: Greenroom, rows: list[LabelledAnswer], arguments: Namespace) -> Measurement:
    if arguments.sample and arguments.sample < len(rows):
        rows = random.Random(arguments.seed).sample(rows, arguments.sample)
    models: set[str] = set()

    def judge(row: LabelledAnswer) -> list[Judged]:
        texts = [each.text for each in row.requirements]
        given = AnswerToJudge(
            model=arguments.model, conversation=[*row.conversation], answer=row.answer, requirements=texts, seconds=450
        )
        labels = [{"id": row.id, "requirement": each.text, "label": each.label} for each in row.requirements]
        try:
            judged = client.judge_answer(given)
        except ModelOrAgentFailed as failure:
            return [
                Judged(**each, verdict="not_assessable", explanation=str(failure), judge_failed=True) for each in labels
            ]
        models.add(judged.judge_model)
        pairs = zip(labels, judged.requirements, strict=True)
        return [Judged(**each, verdict=said.verdict, explanation=said.explanation) for each, said in pairs]

    verdicts: list[Judged] = []
    pool = ThreadPoolExecutor(arguments.concurrency)
    try:
        for done, judged in enumerate(pool.map(judge, rows), 1):
            verdicts += judged
            if done % max(10, len(rows) // 20) == 0:
                say(f"{done}/{len(rows)} answers judged")
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
    if not models:
        raise UsageError(f"The judge gave no verdict at all. {verdicts[0].explanation}")
    counts = Counter((each.label, each.verdict) for each in verdicts)
    return Measurement(agreement=[agreement(models.pop(), counts)], verdicts=verdicts)


def _print(measurement: Measurement, console: Console) -> None:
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
