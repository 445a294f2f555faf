"""Drives one labelled run from the command line: starts it or takes it up again, and follows it to its end."""

import secrets
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http import HTTPStatus
from pathlib import Path

lazy from rich import progress
lazy from rich.console import Console

from greenroom import CaseFinishedEvent, Greenroom, NewRun, Problem, Run, RunActive
from greenroom_cli.reports.report import Report, counts_in_words
from greenroom_cli.stack.home import write_private
from greenroom_cli.terminal import say
from greenroom_common.api.outcomes import OutcomeCounts
from greenroom_common.digests import digest

LOG_LINE_SECONDS = 10


def run_to_the_end(client: Greenroom, agent_id: str, new: NewRun, notes: Path) -> Report:
    """`notes` is a folder in which an unfinished run is remembered."""
    note = notes / f"unfinished-{digest(agent_id, new.label or '')}"
    report = followed(client, _start_or_resume(client, agent_id, new, note))
    note.unlink(missing_ok=True)
    compared = report.run.baseline is not None and isinstance(new.baseline, str)
    return report.model_copy(
        update={"agent": new.agent, "comparison": client.compare(report.run.id) if compared else None}
    )


def followed(client: Greenroom, run: Run) -> Report:
    try:
        _show_progress(client, run)
    except KeyboardInterrupt:
        say("Stopping the run. Press Ctrl-C again to leave at once.")
        client.stop_run(run.id, "now")
    return Report(
        run=client.wait(run.id), results=list(client.results(run.id)), tests=list(client.test_summaries(run.id))
    )


def _start_or_resume(client: Greenroom, agent_id: str, new: NewRun, note: Path) -> Run:
    """A killed command's idempotency key finds its run again, even if that has finished since."""
    request = digest(new.model_dump_json())
    key = note.read_text() if note.exists() else ""
    if key.startswith(request):
        say("Taking up the run that was interrupted.")
    else:
        key = f"{request}-{secrets.token_hex(12)}"
        write_private(note, key)
    try:
        while True:
            try:
                return client.start_run(agent_id, new, key)
            except RunActive as conflict:
                active = conflict.details.active_run or ""
                if conflict.details.same_request:
                    say(f"Joining {active}, which is running this same suite.")
                    return client.run(active)
                say(f"Ending {active} first: it has the same label, and another suite.")
                client.stop_run(active, "now")
                client.wait(active)
    except Problem as refusal:
        if refusal.details.status < HTTPStatus.INTERNAL_SERVER_ERROR:  # otherwise the run may have started
            note.unlink(missing_ok=True)
        raise


def _show_progress(client: Greenroom, run: Run) -> None:
    counts, retests = OutcomeCounts(), 0
    with (_bar if sys.stderr.isatty() else _log_lines)(run.cases) as show:
        for event in client.watch(run.id):
            if isinstance(event, CaseFinishedEvent) and event.data.purpose == "run":
                counts = counts.plus(event.data.outcome)
                show(counts.total, counts_in_words(counts))
            elif isinstance(event, CaseFinishedEvent):
                retests += 1
                show(counts.total, f"confirming the tests that flipped, {retests} more cases so far")


@contextmanager
def _bar(cases: int) -> Iterator[Callable[[int, str], None]]:
    columns = (
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeElapsedColumn(),
        "{task.description}",
    )
    with progress.Progress(progress.SpinnerColumn(), *columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("", total=cases)
        yield lambda done, state: bar.update(task, completed=done, description=state)


@contextmanager
def _log_lines(cases: int) -> Iterator[Callable[[int, str], None]]:
    say(f"Running {cases} case{'s' * (cases != 1)}.")
    said_at = time.monotonic()

    def show(done: int, state: str) -> None:
        nonlocal said_at
        if time.monotonic() > said_at + LOG_LINE_SECONDS:
            say(f"{done}/{cases}: {state}")
            said_at = time.monotonic()

    yield show
