import os
import sys
from argparse import Namespace
from contextlib import suppress
from pathlib import Path

from rich.prompt import Confirm
from rich.text import Text

from greenroom import AgentConfig, Greenroom, NewRun, RequestedSettings
from greenroom_cli import example
from greenroom_cli.commands.serve import serve
from greenroom_cli.environment import read_settings
from greenroom_cli.example.model import SMALL_MODEL_CAVEAT, DemoModel, demo_model
from greenroom_cli.reports.comparison_table import print_comparison
from greenroom_cli.reports.outputs import Outputs
from greenroom_cli.reports.publishing import write_files
from greenroom_cli.reports.report import SOME_UNGRADED, Report, run_in_words
from greenroom_cli.reports.table import print_results
from greenroom_cli.running import run_to_the_end
from greenroom_cli.stack.access import connection
from greenroom_cli.suites.suite import Suite, read_suite
from greenroom_cli.terminal import say
from greenroom_common.api.tests import TestDefinition

SUITE = Path(example.__file__).with_name("bakery.yaml")
# The kind of slip that a tidy-up of a prompt brings.
EDIT = ("Saturday 7:00 to 13:00", "Saturday 7:00 to 16:00")
# It stops answering questions when it is offered tools, and takes minutes over a simulation.
FOR_THE_SMALL_MODEL: dict[str, object] = {"temperature": 0, "procedures": [], "tools": [], "knowledge": []}


def main(arguments: Namespace) -> int:
    suite, settings, outputs = read_suite(SUITE), read_settings(), Outputs(arguments)
    settings = settings.model_copy(update={"data_dir": settings.data_dir / "demo"})
    with demo_model(settings, arguments.model) as model:
        if not arguments.serve:
            status = _show_a_change(suite, model, outputs)
            if not _wants_the_console():
                say("To see these runs in the web console: greenroom demo --serve")
                return status
        return serve(model.settings, "127.0.0.1", 0)


def _wants_the_console() -> bool:
    watched = sys.stdin.isatty() and sys.stdout.isatty() and not os.environ.get("CI")
    with suppress(EOFError):
        return watched and Confirm.ask("See these runs in the web console?", default=True)
    return False


def _show_a_change(suite: Suite, model: DemoModel, outputs: Outputs) -> int:
    console = outputs.console
    with connection(None, model.settings, needs_model=True) as client:
        agent = suite.agent.model_copy(update={"model": model.name, **(FOR_THE_SMALL_MODEL if model.small else {})})
        tests = [test for test in suite.tests if not (model.small and (test.tool_checks or test.kind == "simulation"))]
        console.rule(Text(f"1. The example suite, on {model.name}"))
        before = _run(client, agent, tests, model)
        print_results(before, console)
        if _cut_short(before):
            write_files(before, agent.name, outputs)
            return SOME_UNGRADED
        console.rule(Text(f"2. Someone edits the prompt: “{EDIT[0]}” becomes “{EDIT[1]}”"))
        edited = agent.model_copy(update={"instructions": agent.instructions.replace(*EDIT)})
        after = _run(client, edited, tests, model, before.run.id)
    console.print(Text(run_in_words(after.run), "bold"))
    console.rule("3. What really changed")
    assert after.comparison is not None
    print_comparison(after.comparison, console)
    console.print(after.notice, style="dim")
    if model.small:
        console.print(SMALL_MODEL_CAVEAT, style="yellow")
    write_files(after, agent.name, outputs)
    return SOME_UNGRADED if _cut_short(after) else 0


def _cut_short(report: Report) -> bool:
    return not report.run.counts.graded or report.run.stop is not None


def _run(
    client: Greenroom, agent: AgentConfig, tests: list[TestDefinition], model: DemoModel, baseline: str | None = None
) -> Report:
    # One CPU serves the small model, one call at a time.
    settings = RequestedSettings(concurrency=1, reply_seconds=600) if model.small else RequestedSettings()
    new = NewRun(test_ids=[test.id for test in tests], baseline=baseline, settings=settings)
    # Saved, and not brought along, so that the console has the tests and the revisions to show.
    agent_id = client.push(agent, tests).agent.id
    return run_to_the_end(client, agent_id, new, model.settings.data_dir.expanduser()).model_copy(
        update={"agent": agent}
    )
