from argparse import Namespace

from greenroom_cli.environment import read_settings
from greenroom_cli.stack.access import connection


def main(arguments: Namespace) -> int:
    with connection(arguments.server, read_settings(), needs_model=False) as client:
        right = arguments.mark == "right"
        mark = client.mark(
            arguments.run, arguments.case, arguments.requirement, right=right, should_be=arguments.should_be
        )
    print(f"The verdict {mark.verdict} is marked {arguments.mark}.")
    return 0
