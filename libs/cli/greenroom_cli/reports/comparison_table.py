from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from greenroom_cli.reports import findings
from greenroom_cli.terminal import printable, shortened
from greenroom_common.api.comparisons import Comparison, Sample, Tally, TestComparison

MOST_FLIPS = 30
_LOOKS = {"regressed": ("▼ regressed", "bold red"), "improved": ("▲ improved", "green")}
_DIFF_STYLES = {"-": "red", "+": "green"}


def print_comparison(comparison: Comparison, console: Console) -> None:
    console.print(Text(f"\nCompared with {comparison.baseline_run_id}", "bold"))
    changes = [*comparison.agent_changes, *comparison.settings_changes]
    for change in changes:
        console.print(Text(f"{change.field}:"))
        for line in change.diff.splitlines():
            console.print(Text(f"  {printable(line[:400])}", _DIFF_STYLES.get(line[:1], "dim")))
    if not changes:
        console.print("The agent's configuration and the settings are the same.", style="dim")
    if flips := findings.flipped(comparison):
        table = Table(box=box.SIMPLE_HEAD, leading=1, show_edge=False, expand=True)
        for heading in ("Test", "Before", "Now"):
            table.add_column(heading, ratio=1, overflow="fold")
        for test, flip in flips[:MOST_FLIPS]:
            about = Text.assemble(
                _LOOKS.get(flip.finding or "", ("~ unconfirmed", "yellow")),
                f"\n{shortened(test.title, 140)}\n",
                (f"{test.test_id}\n{findings.evidence_in_words(flip)}", "dim"),
            )
            table.add_row(about, _side(test.before, test.before_sample), _side(test.after, test.after_sample, test))
        console.print()
        console.print(table)
        console.print()
        if len(flips) > MOST_FLIPS:
            console.print(f"Not listed: {len(flips) - MOST_FLIPS} more flips. --json writes them all.", style="dim")
    for heading, ids in findings.listed_apart(comparison):
        console.print(Text(f"{heading}: {ids}"))
    console.print(Text(findings.headline(comparison), "bold"))


def _side(tally: Tally, sample: Sample, test: TestComparison | None = None) -> Text:
    requirements = test.requirements if test else ()
    moved = [f"\n{findings.movement(each)}: {shortened(each.text, 160)}" for each in requirements if each.moved]
    return Text.assemble(
        (f"{findings.passes(tally)} passed\n", "bold"), shortened(sample.answer, 400), ("".join(moved), "cyan")
    )
