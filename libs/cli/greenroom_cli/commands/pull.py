import sys
from argparse import Namespace

from greenroom.files import FORMATS, Format, format_of, write_tests
from greenroom_cli.agents import saved_agent
from greenroom_cli.environment import read_settings
from greenroom_cli.errors import UsageError
from greenroom_cli.reports.outputs import STANDARD_OUTPUT, Outputs
from greenroom_cli.stack.access import connection
from greenroom_cli.suites.files import refusing
from greenroom_cli.terminal import say


def main(arguments: Namespace) -> int:
    if arguments.json:
        if arguments.output != STANDARD_OUTPUT or arguments.format:
            raise UsageError("--json FILE names both the file and its format. Leave out --output and --format.")
        arguments.output, arguments.format, arguments.json = arguments.json, "json", None
    form, outputs = _format(arguments), Outputs(arguments)
    with connection(arguments.server, read_settings(), needs_model=False) as client:
        agent = client.agent(saved_agent(client, arguments.agent).id)
        tests = [saved.definition.model_copy(update={"id": saved.id}) for saved in client.tests(agent.id)]
    with refusing():
        outputs.write("output", lambda: write_tests(tests, form, agent.config))
    if arguments.output != STANDARD_OUTPUT:
        say(f"Wrote {len(tests)} test{'s' * (len(tests) != 1)} of {agent.name} to {arguments.output}.")
    return 0


def _format(arguments: Namespace) -> Format:
    if arguments.output == STANDARD_OUTPUT:
        if arguments.format == "xlsx" and sys.stdout.isatty():
            raise UsageError("A workbook cannot be shown in a terminal. Give --output FILE.")
        chosen: Format = arguments.format or "yaml"
        return chosen
    form: Format | None = arguments.format or format_of(arguments.output)
    if form is None or not (arguments.format or arguments.output.lower().endswith((*FORMATS, "yml", "ndjson"))):
        raise UsageError(f"--output {arguments.output}: end it with .{', .'.join(FORMATS)}, or give --format.")
    return form
