from argparse import Namespace

from greenroom_cli.environment import read_settings
from greenroom_cli.reports.outputs import Outputs
from greenroom_cli.reports.publishing import publish
from greenroom_cli.running import followed
from greenroom_cli.stack.access import connection


def main(arguments: Namespace) -> int:
    outputs = Outputs(arguments)
    with connection(arguments.server, read_settings(), needs_model=True) as client:
        report = followed(client, client.rejudge(arguments.run, arguments.model))
        report = report.model_copy(update={"comparison": client.compare(report.run.id)})
        name = client.agent(report.run.agent_id).name
    publish(report, name, outputs)
    return report.exit_status()
