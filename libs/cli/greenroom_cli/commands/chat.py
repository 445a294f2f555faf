import sys
from argparse import Namespace

from pydantic import ValidationError
from rich.text import Text

from greenroom import ChatMessage, ModelOrAgentFailed
from greenroom_cli.agents import saved_agent
from greenroom_cli.environment import read_settings
from greenroom_cli.reports.outputs import Outputs
from greenroom_cli.reports.transcript import doings
from greenroom_cli.stack.access import connection
from greenroom_cli.terminal import complain, printable, say

SOME_UNANSWERED = 3


def main(arguments: Namespace) -> int:
    console, status, chat_id = Outputs(arguments).console, 0, None
    options = {"platform": arguments.platform or "website", "allow_real_actions": arguments.allow_real_actions}
    with connection(arguments.server, read_settings(), needs_model=False) as client:
        agent = saved_agent(client, arguments.agent)
        say(f"Chatting with revision {agent.revision} of {agent.name}. One message a line; Ctrl-D ends.")
        for line in filter(str.strip, sys.stdin):
            try:
                chat = client.chat(agent.id, ChatMessage(text=line.strip(), **options), chat_id)
            except (ModelOrAgentFailed, ValidationError) as error:
                complain(error.errors()[0]["msg"] if isinstance(error, ValidationError) else str(error))
                status = SOME_UNANSWERED
                continue
            chat_id, reply = chat.id, chat.turns[-1]
            console.print(Text(printable(reply.text)))
            for doing in doings(reply, 300):
                console.print(Text(f"  ↳ {doing}", "cyan"))
    return status
