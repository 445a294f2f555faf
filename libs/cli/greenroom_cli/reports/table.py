from collections import Counter
from collections.abc import Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from greenroom_cli.reports.report import Report, cost_in_words, counts_in_words, percent, run_in_words, stop_in_words
from greenroom_cli.reports.transcript import doings, transcript
from greenroom_cli.terminal import shortened
from greenroom_common.api.comparisons import TestSummary
from greenroom_common.api.outcomes import Outcome, OutcomeCounts
from greenroom_common.api.results import Result

MOST_PASSES_LISTED = 30
SHOWN_K = 3
MOST_OTHERS_LISTED = 50
OUTCOME_LOOKS: dict[Outcome, tuple[str, str]] = {
    "failed": ("✗ failed", "red"),
    "error": ("! error", "magenta"),
    "not_assessable": ("? not assessable", "yellow"),
    "not_run": ("– not run", "dim"),
    "passed": ("✓ passed", "green"),
}


def print_results(report: Report, console: Console, *, transcripts: bool = False) -> None:
    for result in report.results if transcripts else ():
        console.rule(Text(shortened(result.title, 80)), align="left")
        console.print(transcript(result.transcript, 4000), end="\n\n")
    summaries = {test.test_id: test for test in report.tests}
    shown = _one_trial_each(report.results)
    listed = _worth_listing(shown)
    if listed:
        table = Table(box=box.SIMPLE_HEAD, leading=1, show_edge=False, expand=True)
        table.add_column("Outcome", no_wrap=True)
        table.add_column("Test", ratio=2, overflow="fold")
        table.add_column("Why", ratio=3, overflow="fold")
        for result in listed:
            table.add_row(Text(*OUTCOME_LOOKS[result.outcome]), _test(result, summaries[result.test_id]), _why(result))
        console.print(table)
        console.print()
    if unlisted := Counter(each.outcome for each in shown) - Counter(each.outcome for each in listed):
        rest = counts_in_words(OutcomeCounts.model_validate(dict(unlisted)))
        console.print(f"Not listed: {rest}. --json writes every result.", style="dim")
    _print_summary(report, console)


def _urgency(result: Result) -> int:
    return list(OUTCOME_LOOKS).index(result.outcome)


def _one_trial_each(results: Sequence[Result]) -> list[Result]:
    """Of a test's trials, the one that most needs attention."""
    chosen: dict[str, Result] = {}
    for result in results:
        chosen[result.test_id] = min(chosen.get(result.test_id, result), result, key=_urgency)
    return list(chosen.values())


def _worth_listing(results: Sequence[Result]) -> list[Result]:
    passes = [each for each in results if each.outcome == "passed"]
    others = sorted((each for each in results if each.outcome not in {"passed", "not_run"}), key=_urgency)
    return [*(passes if len(passes) <= MOST_PASSES_LISTED else []), *others[:MOST_OTHERS_LISTED]]


def _test(result: Result, summary: TestSummary) -> Text:
    text = Text.assemble(shortened(result.title, 140), (f"\n{result.test_id}", "dim"))
    if result.settings.repeats > 1:
        text.append(f"\n{summary.trials.passed} of {result.settings.repeats} passed")
    if summary.flaky:
        k = min(len(summary.pass_k), SHOWN_K)
        text.append(f"; flaky, pass^{k} {percent(summary.pass_k[k - 1])}", "yellow")
    return text


def _why(result: Result) -> Text:
    if result.outcome == "passed":
        count = len(result.requirements)
        return Text(f"{count} requirement{'s' * (count != 1)} met", "dim")
    lines = []
    for each in result.requirements:
        if each.verdict != "met":
            mark = "✗" if each.verdict == "not_met" else "?"
            lines += [
                Text(f"{mark} {shortened(each.text, 200)}", "bold"),
                Text(shortened(each.explanation, 400)),
            ]
    if not lines:
        lines.append(Text((result.reason or "").replace("_", " ").capitalize(), "bold"))
        if result.detail:
            lines.append(Text(shortened(result.detail, 600)))
    if result.persona and result.transcript:
        ending = f" ({result.ending.replace('_', ' ')})" if result.ending else ""
        lines += [Text(f"The chat{ending}:", "dim"), transcript(result.transcript, 200)]
    elif (reply := result.transcript[-1:]) and reply[0].role == "agent":
        lines += [Text(f"Answer: {shortened(reply[0].text, 300)}", "dim")] * bool(reply[0].text)
        lines += [Text(f"↳ {doing}", "cyan") for doing in doings(reply[0], 200)]
    return Text("\n").join(lines)


def _print_summary(report: Report, console: Console) -> None:
    run = report.run
    seconds = ((run.finished_at or run.started_at) - run.started_at).total_seconds()
    console.print(Text(run_in_words(run), "bold"))
    for line in filter(None, (stop_in_words(run), cost_in_words(run))):
        console.print(Text(line))
    if missing := {name for each in report.results for name, how in each.tools.items() if how == "unavailable"}:
        console.print(Text(f"The agent ran without {', '.join(sorted(missing))}. `greenroom tools` says why."))
    if any(each.reason == "judge_failed" for each in report.results):
        console.print(Text("GREENROOM_JUDGE_MODEL, or the organisation's setting, chooses another judge."))
    console.print(Text(f"{run.id} took {seconds:.1f} s. Judged by {run.judge_model}. {report.notice}", "dim"))
