from argparse import Namespace

from greenroom_cli.agents import agent_named
from greenroom_cli.environment import read_settings
from greenroom_cli.reports.forecast_table import print_forecast
from greenroom_cli.reports.outputs import STANDARD_OUTPUT, Outputs
from greenroom_cli.stack.access import connection
from greenroom_cli.suites.conversations import conversations_in
from greenroom_cli.suites.suite import read_suite
from greenroom_cli.terminal import complain, say

NO_FORECAST = 3


def main(arguments: Namespace) -> int:
    suite = read_suite(arguments.suite, arguments.tests, dict(arguments.column), needs_tests=False)
    conversations = conversations_in(arguments.conversations) if arguments.conversations else []
    outputs = Outputs(arguments, [arguments.suite, arguments.tests, arguments.conversations])
    with connection(arguments.server, read_settings(), needs_model=True) as client:
        agent_id = agent_named(client, suite.agent)
        say(f"Conversations saved: {client.add_conversations(agent_id, conversations)}. Forecasting.")
        started = client.start_forecast(agent_id, arguments.days, agent=suite.agent, tests=suite.tests)
        forecast = client.wait_for_forecast(agent_id, started.id)
    outputs.write_json(forecast)
    if forecast.status == "failed":
        complain(forecast.detail or "The forecast failed.")
        return NO_FORECAST
    print_forecast(forecast, outputs.console)
    if conversations and not forecast.conversations:
        say(f"Only website conversations of the last {arguments.days} days count; --days looks further back.")
    if arguments.json != STANDARD_OUTPUT:
        say(f"The drafts are in {arguments.json}.")
    return 0
