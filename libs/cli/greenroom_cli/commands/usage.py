from argparse import Namespace

from greenroom_cli.environment import read_settings
from greenroom_cli.reports.outputs import Outputs
from greenroom_cli.reports.usage_table import print_usage
from greenroom_cli.stack.access import connection


def main(arguments: Namespace) -> int:
    outputs = Outputs(arguments)
    with connection(arguments.server, read_settings(), needs_model=False) as client:
        report = client.usage(arguments.month)
        names = {agent.id: agent.name for agent in client.agents()}
    print_usage(report, names, outputs.console)
    outputs.write_json(report)
    return 0
