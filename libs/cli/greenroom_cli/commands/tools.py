from argparse import Namespace

from rich import box
from rich.table import Table

from greenroom_cli.environment import read_settings
from greenroom_cli.reports.outputs import Outputs
from greenroom_cli.suites.suite import read_suite
from greenroom_common import sandbox


def main(arguments: Namespace) -> int:
    agent, can_search = read_suite(arguments.suite, needs_tests=False).agent, bool(read_settings().search_url)
    table = Table("Tool", "Kind", "Replay default", "--tool modes", "Simulations", "Note", box=box.SIMPLE_HEAD)
    for tool in sandbox.tools_of(agent, arguments.platform or agent.default_platform):
        option = sandbox.option(tool, can_search=can_search)
        note = option.unavailable or ("Can take real actions when live." if option.real_actions else "")
        table.add_row(option.name, option.kind, option.default, ", ".join(option.modes), option.in_simulations, note)
    Outputs(arguments).console.print(table if table.rows else "This agent has no tools.")
    return 0
