"""A summary fit for a pull request. Users' and models' text goes in only as code, where nothing is markup."""

import re

from greenroom_cli.reports import findings
from greenroom_cli.reports.report import Report, cost_in_words, run_in_words, stop_in_words
from greenroom_cli.terminal import printable, shortened
from greenroom_common.api.comparisons import Comparison
from greenroom_common.api.results import OPINION_NOTICE

# GitHub takes 65,536 characters in a comment.
MOST_CHARACTERS = 60_000
MOST_LISTED = 20


def report_markdown(report: Report) -> bytes:
    run, comparison = report.run, report.comparison
    title = findings.headline(comparison) if comparison else run_in_words(run)
    blocks = [f"## Greenroom: {title}", f"{run_in_words(run)}." if comparison else ""]
    blocks += [stop_in_words(run), cost_in_words(run)]
    if report.new_failures:
        blocks.append(f"**New or modified tests that fail:** {_code(findings.some_of(report.new_failures), 2000)}")
    if flaky := [test.test_id for test in report.tests if test.flaky]:
        blocks.append(f"**Flaky over {run.settings.repeats} trials:** {_code(findings.some_of(flaky), 2000)}")
    blocks += _comparison(comparison) if comparison else ["Not compared with a baseline."]
    flipped = {test.test_id for test, _ in findings.flipped(comparison)} if comparison else set()
    others = {each.test_id: each for each in report.results if each.outcome != "passed" and each.test_id not in flipped}
    if others:
        blocks.append(f"### {'Other tests' if flipped else 'Tests'} that did not pass ({len(others)})")
        for each in list(others.values())[:MOST_LISTED]:
            heading = f"**{each.outcome.replace('_', ' ')}** {_code(each.title, 140)}"
            blocks.append(f"{heading}\n\n{_block(shortened(' '.join(each.faults), 600))}")
    return _joined(blocks, f"Run {_code(run.id)}, judged by {_code(run.judge_model)}. {OPINION_NOTICE}")


def comparison_markdown(comparison: Comparison) -> bytes:
    return _joined([f"## Greenroom: {findings.headline(comparison)}", *_comparison(comparison)], OPINION_NOTICE)


def _comparison(comparison: Comparison) -> list[str]:
    blocks = [f"Compared with {_code(comparison.baseline_run_id)}."]
    flips = findings.flipped(comparison)
    for test, flip in flips[:MOST_LISTED]:
        moved = "".join(
            f"\n- {findings.movement(each)}: {_code(each.text)}" for each in test.requirements if each.moved
        )
        before, now = (shortened(sample.answer, 600) for sample in (test.before_sample, test.after_sample))
        answers = f"Before: {before}\nNow:    {now}"
        blocks.append(
            f"### {(flip.finding or 'unconfirmed').capitalize()}: {_code(test.title, 100)}\n\n"
            f"{_code(test.test_id)} passed {findings.passes(test.before)} before and {findings.passes(test.after)} "
            f"now. {findings.evidence_in_words(flip)}\n{moved}\n\n{_block(answers)}"
        )
    if len(flips) > MOST_LISTED:
        blocks.append(f"The JSON report has {len(flips) - MOST_LISTED} more flips.")
    blocks += [f"**{heading}:** {_code(ids, 2000)}" for heading, ids in findings.listed_apart(comparison)]
    blocks += [
        f"<details><summary>Changed: {change.field}</summary>\n\n{_block(change.diff[:4000], 'diff')}\n\n</details>"
        for change in (*comparison.agent_changes, *comparison.settings_changes)
    ]
    return blocks


def _joined(blocks: list[str], footer: str) -> bytes:
    text = ""
    for block in filter(None, blocks):
        if len(text) + len(block) > MOST_CHARACTERS:
            text += "The rest is left out here; the JSON report has it.\n\n"
            break
        text += f"{block}\n\n"
    return f"{text}{footer}\n".encode()


def _fence(text: str, shortest: int) -> str:
    return "`" * max([shortest, *(len(run) + 1 for run in re.findall("`+", text))])


def _code(text: str, most: int = 200) -> str:
    line = shortened(text, most)
    return f"{_fence(line, 1)} {line} {_fence(line, 1)}" if "`" in line else f"`{line}`"


def _block(text: str, language: str = "text") -> str:
    return f"{_fence(text, 3)}{language}\n{printable(text)}\n{_fence(text, 3)}"
