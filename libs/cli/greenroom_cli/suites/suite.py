"""A suite file: an agent and its tests."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, TypeAdapter, ValidationError, ValidationInfo

from greenroom.files import FileRefused, Remark
from greenroom.files.documents import parse_document
from greenroom.files.fields import as_typed, field_name, in_plain_words
from greenroom.files.formats import TABLES, format_to_read
from greenroom.files.reading import entries_of, is_suite, tests_of
from greenroom.files.yaml_text import Parsed
from greenroom_cli.errors import UsageError
from greenroom_cli.suites.agent_fields import Surroundings, with_surroundings
from greenroom_cli.suites.files import content_of, refusing, tell, tests_in
from greenroom_cli.terminal import say
from greenroom_common import sandbox
from greenroom_common.api.agents import AgentConfig
from greenroom_common.api.tests import TestDefinition


@dataclass(frozen=True)
class Suite:
    agent: AgentConfig
    tests: list[TestDefinition]
    secret_values: Mapping[str, str] = field(repr=False)
    """Where the names in the agent's headers are looked up."""


def _agent(fields: Any, info: ValidationInfo) -> Any:
    agent = as_typed(fields)
    if not isinstance(agent, dict):
        return agent
    for name in ("tools", "knowledge", "procedures", "deployments"):
        if isinstance(agent.get(name), list):
            agent[name] = [_part(each) for each in agent[name]]
    if "endpoint" in agent:
        agent["endpoint"] = _part(agent["endpoint"])
    if "platform_instructions" in agent:
        agent["platform_instructions"] = as_typed(agent["platform_instructions"])
    assert isinstance(info.context, Surroundings)
    return with_surroundings(agent, info.context)


def _part(fields: Any) -> Any:
    part = as_typed(fields)
    if not isinstance(part, dict):
        return part
    return part | {name: _keywords(part[name]) for name in ("kind", "platform", "platforms", "acts") if name in part}


def _keywords(typed: Any) -> Any:
    """They are forgiven what field names are: `Web search` is `web_search`."""
    if isinstance(typed, list):
        return [_keywords(each) for each in typed]
    return field_name(typed) if isinstance(typed, str) else typed


_AGENT: TypeAdapter[AgentConfig] = TypeAdapter(Annotated[AgentConfig, BeforeValidator(_agent)])


def read_suite(
    path: Path, tests_file: Path | None = None, columns: Mapping[str, str] | None = None, *, needs_tests: bool = True
) -> Suite:
    """The tests of `tests_file` take the place of the suite's own."""
    if columns and not tests_file:
        raise UsageError("--column names a column of the file given with --tests.")
    suite = suite_in(content_of(path), path, needs_tests=needs_tests and not tests_file)
    if suite is None:
        raise UsageError(f"{path}: a suite has an `agent` and a list of `tests`")
    if tests_file and suite.tests:
        say(f"Using the tests of {tests_file} in place of those of {path}.")
    if tests_file:
        suite = replace(suite, tests=tests_in(tests_file, columns))
        _tell_of_unknown_tools(suite)
    return suite


def _tell_of_unknown_tools(suite: Suite) -> None:
    """No error, since a test may outlive a tool, or be meant for another revision."""
    for name in sandbox.unknown_tools(suite.agent, suite.tests):
        say(f"The agent has no tool {name!r}, so its mocks are not used and its checks cannot be assessed.")


def suite_in(content: bytes, path: Path, *, needs_tests: bool, needs_variables: bool = True) -> Suite | None:
    """None if the file has no agent."""
    notes: list[Remark] = []
    with refusing():
        form = format_to_read(content, str(path))
        if form in TABLES or not is_suite(parsed := parse_document(content, str(path), form, notes)):
            return None
        suite = _suite(parsed, str(path), Surroundings(path.parent, os.environ, needs_variables), needs_tests)
    tell(notes)
    _tell_of_unknown_tools(suite)
    return suite


def _suite(parsed: Parsed, name: str, surroundings: Surroundings, needs_tests: bool) -> Suite:
    problems: list[Remark] = []
    entries = entries_of(parsed, name, problems)
    if needs_tests and not entries and not problems:
        problems.append(Remark(parsed.where(name, ("tests",)), "Give at least 1 test, here or with --tests FILE"))
    given = next(value for key, value in parsed.value.items() if field_name(key) == "agent")
    try:
        agent = _AGENT.validate_python(given, context=surroundings)
    except ValidationError as error:
        for place, message in map(in_plain_words, error.errors()):
            if place == ("endpoint", "acts"):
                message = "Say whether the agent's own tools can change anything: `acts: never` or `acts: for_real`"
            problems.append(Remark(parsed.where(name, ("agent", *place)), message))
    tests = tests_of(entries, name, problems)
    if problems:
        raise FileRefused(problems)
    return Suite(agent, tests, {**os.environ, **surroundings.typed_secrets})
