import random
from argparse import Namespace
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from greenroom import Greenroom, ModelOrAgentFailed
from greenroom_cli.environment import read_settings
from greenroom_cli.errors import UsageError
from greenroom_cli.reports.measurement import Judged, Measurement, print_measurement
from greenroom_cli.reports.outputs import Outputs
from greenroom_cli.stack.access import connection
from greenroom_cli.suites.labelled import LabelledAnswer, read_labelled
from greenroom_cli.terminal import say
from greenroom_common.api.judging import AnswerToJudge
from greenroom_common.comparing.agreement import agreement


def main(arguments: Namespace) -> int:
    outputs, settings = Outputs(arguments, [arguments.file]), read_settings()
    rows = read_labelled(arguments.file) if arguments.file else None
    with connection(arguments.server, settings, needs_model=rows is not None) as client:
        measurement = Measurement(agreement=client.agreement()) if rows is None else _measure(client, rows, arguments)
    outputs.write_json(measurement)
    print_measurement(measurement, outputs.console)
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
