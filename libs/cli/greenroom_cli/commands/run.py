from argparse import Namespace
from pathlib import Path

from pydantic import ValidationError

from greenroom import Greenroom, NewRun
from greenroom_cli.agents import agent_named
from greenroom_cli.arguments import as_option
from greenroom_cli.environment import read_settings
from greenroom_cli.errors import UsageError
from greenroom_cli.reports.findings import some_of
from greenroom_cli.reports.outputs import Outputs
from greenroom_cli.reports.publishing import publish
from greenroom_cli.reports.report import is_report_file, read_report
from greenroom_cli.running import run_to_the_end
from greenroom_cli.secrets import provide_secrets
from greenroom_cli.stack.access import connection
from greenroom_cli.stack.home import Home
from greenroom_cli.suites.suite import Suite, read_suite
from greenroom_cli.terminal import say
from greenroom_common.api.problems import field_error
from greenroom_common.api.runs import RecordedBaseline
from greenroom_common.comparing.comparison import RunDigest, compare

_SETTINGS = (
    "model",
    "repeats",
    "concurrency",
    "reply_seconds",
    "max_cost",
    "platform",
    "allow_real_actions",
    "retest_real_actions",
)


def main(arguments: Namespace) -> int:
    suite, settings = read_suite(arguments.suite, arguments.tests, dict(arguments.column)), read_settings()
    baseline = arguments.baseline or ("last" if arguments.fail_on == "regression" else None)
    recorded = read_report(Path(baseline))[1] if baseline and is_report_file(baseline) else None
    new = _new_run(suite, arguments, recorded.as_baseline() if recorded else baseline)
    outputs = Outputs(arguments, [arguments.suite, arguments.tests])
    with connection(arguments.server, settings, needs_model=True) as client:
        provide_secrets(client, suite.agent, suite.secret_values)
        agent_id = agent_named(client, suite.agent)
        _announce_messages(client, agent_id, new)
        report = run_to_the_end(client, agent_id, new, Home(settings.data_dir).folder)
        if recorded:
            comparison = compare(
                recorded, RunDigest(report.run, suite.agent, report.results), client.flips(report.run.id)
            )
            report = report.model_copy(update={"comparison": comparison})
    publish(report, suite.agent.name, outputs, transcripts=arguments.transcripts)
    if baseline and report.comparison is None:
        label = arguments.label if baseline == "last" else baseline
        say(f"Nothing was compared: the label {label!r} has no complete run.")
    if arguments.fail_on == "regression" and report.new_failures:
        say(f"New or modified tests that fail: {some_of(report.new_failures)}")
    return report.exit_status(regressions_only=arguments.fail_on == "regression")


def _announce_messages(client: Greenroom, agent_id: str, new: NewRun) -> None:
    if any(test.kind == "simulation" for test in new.tests or ()):
        estimate = client.estimate(agent_id, new)
        left = "" if estimate.messages_left is None else f" Left this month: {estimate.messages_left:,}."
        if most := estimate.most_messages:
            say(f"The simulations can use up to {most:,} message{'s' * (most != 1)}.{left}")


def _new_run(suite: Suite, arguments: Namespace, baseline: RecordedBaseline | str | None) -> NewRun:
    given = {name: value for name in _SETTINGS if (value := getattr(arguments, name)) is not None}
    given["tools"] = dict(map(_tool_mode, arguments.tool or ()))
    chosen = {"kind": arguments.kind, "test_ids": arguments.only, "baseline": baseline}
    try:
        return NewRun(label=arguments.label, agent=suite.agent, tests=suite.tests, settings=given, **chosen)
    except ValidationError as error:
        faults = (f"{as_option(fault.field)}: {fault.message}" for fault in map(field_error, error.errors()))
        raise UsageError("\n".join(faults)) from None


def _tool_mode(option: str) -> tuple[str, str]:
    name, _, mode = option.partition("=")
    if not mode:
        raise UsageError(f"--tool takes NAME=MODE, such as refund=simulated, not {option!r}.")
    return name.strip(), mode.strip().lower()
