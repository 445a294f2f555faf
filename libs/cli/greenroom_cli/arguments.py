"""The commands and their options. It imports nothing heavy, so that `--help` is quick."""

from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from greenroom_cli.stack.services import SERVICES


def parser() -> ArgumentParser:
    root = ArgumentParser(
        prog="greenroom",
        description="See what a change to your AI agent really changed, before a customer does.",
    )
    commands = root.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str, **options: Any) -> ArgumentParser:
        return commands.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.", **options)

    demo = command("demo", "run the example suite, change the prompt, and show what changed")
    demo.add_argument("--model", help="a model at OPENAI_BASE_URL (default: one that the endpoint lists)")
    demo.add_argument("--serve", action="store_true", help="run nothing, and serve the console on the demo's runs")
    _reports(demo)

    run = command(
        "run",
        "run a suite file's tests against its agent",
        epilog="Exit status: 0 all passed, 1 some failed, 2 bad call or input, 3 some were not graded. "
        "With --fail-on regression: 1 a confirmed regression or a new test that fails, 3 something was not settled.",
    )
    run.add_argument("suite", type=Path, metavar="SUITE")
    _tests(run)
    run.add_argument("--label", default="cli", help="one run is active for each label (default: cli)")
    run.add_argument("--model", help="try this model in place of the agent's")
    run.add_argument("--kind", choices=["replay", "simulation"], help="run only tests of this kind")
    run.add_argument("--only", action="append", metavar="ID", help="run only the test with this id; may be repeated")
    run.add_argument("--tool", action="append", metavar="NAME=MODE", help="off, simulated or live; may be repeated")
    _platform(run)
    _real_actions(run)
    run.add_argument("--baseline", metavar="RUN|LABEL|last|REPORT.json", help="compare with it, and confirm the flips")
    run.add_argument(
        "--fail-on",
        choices=["failure", "regression"],
        default="failure",
        help="regression: exit 1 only for a confirmed regression or a new test that fails (baseline: last)",
    )
    run.add_argument("--retest-real-actions", action="store_true", help="confirm flips even if that acts for real")
    run.add_argument("--transcripts", action="store_true", help="show each case's whole chat")
    run.add_argument("--repeats", type=int, metavar="N", help="trials of each test (default: 1)")
    run.add_argument("--concurrency", type=int, metavar="N", help="cases side by side (default: 64; external: 8)")
    run.add_argument("--reply-seconds", type=float, metavar="S", help="time for one reply (default: 120)")
    run.add_argument("--max-cost", metavar="AMOUNT", help="stop once the run has cost this much, at GREENROOM_PRICES")
    _reports(run)
    _server(run)

    _file_commands(command)

    compare = command("compare", "show what differs between two runs, without running anything")
    compare.add_argument("before", metavar="BEFORE", help="a run's id, or a report file")
    compare.add_argument("after", metavar="AFTER")
    _reports(compare, "json", "markdown")
    _server(compare)

    rejudge = command("rejudge", "judge a finished run's answers again with another model")
    rejudge.add_argument("run", metavar="RUN")
    rejudge.add_argument("--model", required=True)
    _reports(rejudge)
    _server(rejudge)

    mark = command("mark", "mark a verdict right or wrong")
    mark.add_argument("run", metavar="RUN")
    mark.add_argument("case", type=int, metavar="CASE", help="a result's `case`")
    mark.add_argument("requirement", type=int, metavar="REQUIREMENT", help="its place in the result, from 0")
    mark.add_argument("mark", choices=["right", "wrong"])
    mark.add_argument("--should-be", choices=["met", "not_met", "not_assessable"])
    _server(mark)

    measure = command("measure-judge", "measure how far a judge model agrees with people")
    measure.add_argument("file", type=Path, nargs="?", metavar="FILE", help="labelled answers (default: the marks)")
    measure.add_argument("--model", help="default: the judge model")
    measure.add_argument("--sample", type=_positive, metavar="N", help="only N answers, drawn with --seed")
    measure.add_argument("--seed", type=int, default=0)
    measure.add_argument("--concurrency", type=_positive, default=8, metavar="N")
    _reports(measure, "json")
    _server(measure)

    usage = command("usage", "show a month's calls and costs, and the allowances")
    usage.add_argument("--month", metavar="YYYY-MM", help="in UTC (default: this one)")
    _reports(usage, "json")
    _server(usage)

    tools = command("tools", "list what each of a suite's tools does in a test")
    tools.add_argument("suite", type=Path, metavar="SUITE")
    _platform(tools)

    chat = command("chat", "chat with a saved agent in the playground")
    chat.add_argument("agent", metavar="AGENT", help="its name or id")
    _platform(chat)
    _real_actions(chat)
    _server(chat)

    serve = command("serve", "serve the console and the API on this machine")
    _address(serve, "127.0.0.1", 8400)
    serve.add_argument("--kafka", action="store_true", help="start Apache Kafka, and a process for each service")

    service = command("service", "run one service of a deployment")
    service.add_argument("name", choices=[*SERVICES, "console"])
    _address(service, "127.0.0.1", 8080)
    service.add_argument("--metrics-port", type=int, metavar="PORT", help="serve Prometheus's /metrics on this port")

    _admin_tasks(command("admin", "look after a deployment's data, or a local stack's"))
    return root


def _admin_tasks(admin: ArgumentParser) -> None:
    tasks = admin.add_subparsers(dest="task", required=True, metavar="TASK")
    tasks.add_parser("prepare", help="create the topics and indexes that are missing")
    tasks.add_parser("rebuild", help="make the read models again from the run log")
    replay = tasks.add_parser("replay-events", help="publish run events again; without Kafka, print them")
    replay.add_argument("--run", metavar="ID", help="only this run's")
    replay.add_argument("--since", type=_time, metavar="TIME", help="ISO 8601; UTC unless it has an offset")
    tasks.add_parser("dead-letters", help="list the records that were set aside")
    retry = tasks.add_parser("retry-dead-letters", help="send them to their topics again")
    retry.add_argument("ids", nargs="*", metavar="ID", help="default: all")


def _file_commands(command: Callable[[str, str], ArgumentParser]) -> None:
    check = command("check", "print a file's tests as they are understood, or every problem in it")
    check.add_argument("file", type=Path, metavar="FILE", help="a suite, or tests as YAML, JSON, JSONL, CSV or xlsx")
    check.add_argument("--json", default="-", metavar="FILE", help="where the tests go (default: standard output)")
    _columns(check)

    push = command("push", "save a file's agent and tests, all or nothing")
    push.add_argument("file", type=Path, metavar="FILE", help="a suite; with --agent, a file of tests")
    push.add_argument("--agent", metavar="NAME", help="save only tests, for this saved agent")
    push.add_argument("--prune", action="store_true", help="delete the saved tests that the file does not have")
    _tests(push)
    _reports(push, "json")
    _server(push)

    pull = command("pull", "write a saved agent and its tests to a file")
    pull.add_argument("agent", metavar="AGENT", help="its name or id")
    pull.add_argument("--output", "-o", default="-", metavar="FILE", help="default: standard output")
    pull.add_argument(
        "--format", choices=["yaml", "json", "jsonl", "csv", "xlsx"], help="default: the file's extension, or yaml"
    )
    pull.add_argument("--json", metavar="FILE", help="short for --format json --output FILE")
    _server(pull)

    add = command("add-conversations", "save real conversations for a saved agent")
    add.add_argument("agent", metavar="AGENT", help="its name or id")
    add.add_argument("file", type=Path, metavar="FILE", help="JSON Lines")
    _server(add)

    forecast = command("forecast", "save real conversations, and draft the tests that a suite is missing")
    forecast.add_argument("suite", type=Path, metavar="SUITE")
    forecast.add_argument("--conversations", type=Path, metavar="FILE", help="JSON Lines, added to those saved")
    forecast.add_argument("--days", type=_days, default=30, metavar="N", help="how far to look back (default: 30)")
    forecast.add_argument("--json", default="-", metavar="FILE", help="where the drafts go (default: standard output)")
    _tests(forecast)
    _server(forecast)


def as_option(field: str) -> str:
    """A field of a request, under the name that it has on the command line, if it has one."""
    if field.startswith("settings.tools."):
        return f"--tool {field.removeprefix('settings.tools.')}"
    if field.startswith("settings.") or field in {"allow_real_actions", "baseline", "label", "month"}:
        return f"--{field.removeprefix('settings.').replace('_', '-')}"
    return "--only" if field.startswith("test_ids") else field


def _positive(given: str) -> int:
    if not given.isdecimal() or int(given) < 1:
        raise ArgumentTypeError("must be a whole number, from 1")
    return int(given)


def _time(given: str) -> datetime:
    try:
        time = datetime.fromisoformat(given)
    except ValueError:
        raise ArgumentTypeError("takes a time such as 2027-01-31 or 2027-01-31T09:00:00Z") from None
    return time if time.tzinfo else time.replace(tzinfo=UTC)


def _days(given: str) -> int:
    if _positive(given) > 365:
        raise ArgumentTypeError("must be at most 365")
    return int(given)


def _column(given: str) -> tuple[str, str]:
    field, _, title = given.partition("=")
    if not title.strip():
        raise ArgumentTypeError('takes FIELD=TITLE, such as expectation="Expected answer"')
    return field, title


def _columns(command: ArgumentParser) -> None:
    command.add_argument(
        "--column",
        type=_column,
        action="append",
        default=[],
        metavar="FIELD=TITLE",
        help="a field's column; may be repeated",
    )


def _tests(command: ArgumentParser) -> None:
    command.add_argument("--tests", type=Path, metavar="FILE", help="use this file's tests in place of the suite's")
    _columns(command)


def _reports(command: ArgumentParser, *only: str) -> None:
    kinds = {"json": "JSON; - is standard output", "junit": "JUnit XML", "markdown": "a summary for a pull request"}
    for name in only or kinds:
        command.add_argument(f"--{name}", metavar="FILE", help=f"write {kinds[name]}")


def _platform(command: ArgumentParser) -> None:
    command.add_argument("--platform", choices=["website", "internal"], help="decides the tools and extra instructions")


def _real_actions(command: ArgumentParser) -> None:
    command.add_argument(
        "--allow-real-actions", action="store_true", help="for an agent that acts for real, or to repeat a live action"
    )


def _server(command: ArgumentParser) -> None:
    command.add_argument("--server", metavar="URL", help="use a deployment, with the key in GREENROOM_API_KEY")


def _address(command: ArgumentParser, host: str, port: int) -> None:
    command.add_argument("--host", default=host, help=f"address to listen on (default: {host})")
    command.add_argument("--port", type=int, default=port, help=f"port to listen on (default: {port})")
