from argparse import Namespace

from greenroom_cli.agents import saved_agent
from greenroom_cli.environment import read_settings
from greenroom_cli.errors import UsageError
from greenroom_cli.reports.imports import import_in_words
from greenroom_cli.reports.outputs import Outputs
from greenroom_cli.secrets import provide_secrets
from greenroom_cli.stack.access import connection
from greenroom_cli.suites.files import content_of, tests_in
from greenroom_cli.suites.suite import read_suite, suite_in
from greenroom_common.api.suites import Imported


def main(arguments: Namespace) -> int:
    outputs = Outputs(arguments, [arguments.file, arguments.tests])
    imported = _push_tests(arguments) if arguments.agent else _push_suite(arguments)
    outputs.write_json(imported)
    outputs.console.print(import_in_words(imported))
    return 0


def _push_tests(arguments: Namespace) -> Imported:
    if arguments.tests:
        raise UsageError("With --agent, FILE holds the tests. Leave out --tests.")
    tests = tests_in(arguments.file, dict(arguments.column))
    with connection(arguments.server, read_settings(), needs_model=False) as client:
        return client.import_tests(saved_agent(client, arguments.agent).id, tests, prune=arguments.prune)


def _push_suite(arguments: Namespace) -> Imported:
    if arguments.tests:
        suite = read_suite(arguments.file, arguments.tests, dict(arguments.column))
    elif found := suite_in(content_of(arguments.file), arguments.file, needs_tests=arguments.prune):
        suite = found
    else:
        raise UsageError(
            f"{arguments.file} has no `agent`. Say whose tests these are: with --agent NAME for a saved agent, "
            f"or as `greenroom push SUITE --tests {arguments.file}`."
        )
    with connection(arguments.server, read_settings(), needs_model=False) as client:
        provide_secrets(client, suite.agent, suite.secret_values)
        return client.push(suite.agent, suite.tests, prune=arguments.prune)
