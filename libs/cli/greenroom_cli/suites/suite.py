"""A suite file: an agent and its tests."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, PrivateAttr, TypeAdapter, ValidationError, ValidationInfo

from greenroom_cli.errors import UsageError
from greenroom_cli.suites.agent_fields import Surroundings, with_surroundings
from greenroom_cli.suites.yaml_text import Parsed, Place, Unparsable, parse_yaml
from greenroom_common.api.agents import AgentConfig
from greenroom_common.api.base import Shape, invalid
from greenroom_common.api.problems import field_error, field_path
from greenroom_common.api.tests import TestDefinition

FILE_BYTES = 64 * 2**20
_ROLES = {"user": "customer", "assistant": "agent"}
_PLAIN_MESSAGES = {
    "model_type": "Must be fields, each as `name: value`",
    "string_type": "Must be text; a text that begins with '[' or '{' needs quotes around it",
    "string_too_short": "Must not be empty",
}


def _as_typed(fields: Any) -> Any:
    """Forgives letter case in field names, and takes an empty field as one that was left out."""
    if not isinstance(fields, dict):
        return fields
    tidy = {name.strip().lower(): value for name, value in fields.items() if value is not None}
    if len(tidy) < sum(value is not None for value in fields.values()):
        raise invalid("A field is given twice, in different letter case")
    return tidy


def _message(fields: Any) -> Any:
    message = _as_typed(fields)
    if isinstance(message, dict) and isinstance(role := message.get("role"), str):
        message["role"] = _ROLES.get(role.lower(), role.lower())
    return message


def _test(fields: Any) -> Any:
    test = _as_typed(fields)
    if not isinstance(test, dict):
        return test
    for field in ("mocks", "tool_checks"):
        if isinstance(test.get(field), list):
            test[field] = [_as_typed(each) for each in test[field]]
    if "message" in test:
        if "conversation" in test:
            raise invalid("Give `message` or `conversation`, not both")
        test["conversation"] = [{"role": "customer", "text": test.pop("message")}]
    elif isinstance(test.get("conversation"), list):
        test["conversation"] = [_message(each) for each in test["conversation"]]
    if isinstance(test.get("tags"), str):
        test["tags"] = [tag for tag in test["tags"].split(",") if tag.strip()]
    return test


def _agent(fields: Any, info: ValidationInfo) -> Any:
    agent = _as_typed(fields)
    if not isinstance(agent, dict):
        return agent
    for field in ("tools", "knowledge", "procedures", "deployments"):
        if isinstance(agent.get(field), list):
            agent[field] = [_as_typed(each) for each in agent[field]]
    if "endpoint" in agent:
        agent["endpoint"] = _as_typed(agent["endpoint"])
    assert isinstance(info.context, Surroundings)
    return with_surroundings(agent, info.context)


class Suite(Shape):
    agent: Annotated[AgentConfig, BeforeValidator(_agent)]
    tests: Annotated[list[Annotated[TestDefinition, BeforeValidator(_test)]], Field(min_length=1)]
    _secret_values: Mapping[str, str] = PrivateAttr(default_factory=dict)

    @property
    def secret_values(self) -> Mapping[str, str]:
        """Where the names in the agent's headers are looked up."""
        return self._secret_values


_SUITE: TypeAdapter[Suite] = TypeAdapter(Annotated[Suite, BeforeValidator(_as_typed)])


def read_suite(path: Path) -> Suite:
    try:
        with path.open("rb") as file:
            content = file.read(FILE_BYTES + 1)
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}") from None
    if len(content) > FILE_BYTES:
        raise UsageError(f"{path}: a file may have at most {FILE_BYTES:,} bytes")
    try:
        parsed = parse_yaml(content)
    except Unparsable as error:
        raise UsageError(f"{_at(path, error.line)}: {error}") from None
    if not isinstance(parsed.value, dict):
        raise UsageError(f"{path}: a suite has an `agent` and a list of `tests`")
    surroundings = Surroundings(path.parent, os.environ)
    try:
        suite = _SUITE.validate_python(parsed.value, context=surroundings)
        suite._secret_values = {**os.environ, **surroundings.typed_secrets}
    except ValidationError as error:
        faults = [_as_written(fault, parsed) for fault in error.errors()]
    else:
        faults = list(_repeated_ids(suite))
        if not faults:
            return suite
    raise UsageError(
        "\n".join(
            ": ".join(filter(None, (_at(path, parsed.line_of(place)), field_path(place), message)))
            for place, message in faults
        )
    )


def _as_written(fault: Mapping[str, Any], parsed: Parsed) -> tuple[Place, str]:
    """Speaks of the file's own fields: `message` has become a conversation by the time it is checked."""
    place = (*(step for step in fault["loc"] if not str(step).startswith("<")), *fault.get("ctx", {}).get("at", ()))
    if place == ("agent", "endpoint", "acts"):
        return place, "Say whether the agent's own tools can change anything: `acts: never` or `acts: for_real`"
    if place[2:3] == ("conversation",):
        if fault["type"] == "missing" and len(place) == 3:
            return place[:2], "Give a `message` or a `conversation`"
        if (message := (*place[:2], "message")) in parsed.lines and place[:3] not in parsed.lines:
            place = message
    return place, _PLAIN_MESSAGES.get(fault["type"], field_error(fault).message)


def _repeated_ids(suite: Suite) -> Iterator[tuple[Place, str]]:
    first: dict[str, int] = {}
    for index, test in enumerate(suite.tests):
        if test.id and first.setdefault(test.id, index) != index:
            yield ("tests", index, "id"), f"tests[{first[test.id]}] has this id too"


def _at(path: Path, line: int | None) -> str:
    return f"{path}:{line}" if line else str(path)
