from argparse import Namespace

from greenroom_cli.agents import saved_agent
from greenroom_cli.environment import read_settings
from greenroom_cli.stack.access import connection
from greenroom_cli.suites.conversations import conversations_in


def main(arguments: Namespace) -> int:
    conversations = conversations_in(arguments.file)
    with connection(arguments.server, read_settings(), needs_model=False) as client:
        agent = saved_agent(client, arguments.agent)
        count = client.add_conversations(agent.id, conversations)
    print(f"{agent.name}: {count} conversation{'s' * (count != 1)} saved.")
    return 0
