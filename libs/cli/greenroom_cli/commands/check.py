from argparse import Namespace

from pydantic_core import to_json

from greenroom_cli.reports.outputs import Outputs
from greenroom_cli.suites.files import content_of, tests_in
from greenroom_cli.suites.suite import suite_in


def main(arguments: Namespace) -> int:
    outputs, content = Outputs(arguments, [arguments.file]), content_of(arguments.file)
    suite = suite_in(content, arguments.file, needs_tests=False, needs_variables=False)
    tests = suite.tests if suite else tests_in(arguments.file, dict(arguments.column), content)
    outputs.write("json", lambda: to_json({"tests": tests}, indent=2) + b"\n")
    return 0
