from argparse import Namespace

from pydantic import ValidationError

from greenroom import NewRun
from greenroom_cli.environment import read_settings
from greenroom_cli.errors import UsageError
from greenroom_cli.reports.outputs import Outputs
from greenroom_cli.reports.publishing import write_files
from greenroom_cli.reports.table import print_results
from greenroom_cli.running import agent_named, run_to_the_end
from greenroom_cli.stack.access import connection
from greenroom_cli.stack.home import Home
from greenroom_cli.suites.suite import Suite, read_suite

_SETTINGS = ("model", "repeats", "concurrency", "reply_seconds")


def main(arguments: Namespace) -> int:
    suite, settings = read_suite(arguments.suite), read_settings()
    new = _new_run(suite, arguments)
    outputs = Outputs(arguments, [arguments.suite])
    with connection(arguments.server, settings, needs_model=True) as client:
        report = run_to_the_end(client, agent_named(client, suite.agent), new, Home(settings.data_dir).folder)
    write_files(report, suite.agent.name, outputs)
    print_results(report, outputs.console)
    return report.exit_status


def _new_run(suite: Suite, arguments: Namespace) -> NewRun:
    given = {name: value for name in _SETTINGS if (value := getattr(arguments, name)) is not None}
    try:
        return NewRun(label=arguments.label, agent=suite.agent, tests=suite.tests, settings=given)
    except ValidationError as error:
        faults = (f"--{str(fault['loc'][-1]).replace('_', '-')}: {fault['msg']}" for fault in error.errors())
        raise UsageError("\n".join(faults)) from None
