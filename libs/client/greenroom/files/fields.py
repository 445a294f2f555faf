"""From a test's fields as people type them to the test."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Annotated, Any, NamedTuple

from pydantic import BeforeValidator, TypeAdapter, ValidationError

from greenroom.files.remarks import MOST_PROBLEMS, Remark
from greenroom.files.yaml_text import Place
from greenroom_common.api.base import invalid
from greenroom_common.api.problems import field_error
from greenroom_common.api.tests import TestDefinition

ROLES = {"customer": "customer", "user": "customer", "agent": "agent", "assistant": "agent", "bot": "agent"}
_PLAIN_MESSAGES = {
    "model_type": "Must be fields, each as `name: value`",
    "string_type": "Must be text; a text that begins with '[' or '{' needs quotes around it",
    "string_too_short": "Must not be empty",
}


class Entry(NamedTuple):
    """A test that has not been checked yet."""

    fields: Any
    where: Callable[[Place], str]
    """The place in the file of a path among the fields."""


def field_name(typed: str) -> str:
    return re.sub(r"[\s-]+", "_", typed.strip().lower())


def as_typed(fields: Any) -> Any:
    """Forgives letter case and spacing in field names, and takes an empty field as one that was left out."""
    if not isinstance(fields, dict):
        return fields
    tidy = {field_name(name): value for name, value in fields.items() if value is not None}
    if len(tidy) < sum(value is not None for value in fields.values()):
        raise invalid("A field is given twice, in different letter case")
    return tidy


def _message(fields: Any) -> Any:
    message = as_typed(fields)
    if isinstance(message, dict) and isinstance(role := message.get("role"), str):
        message["role"] = ROLES.get(field_name(role), role)
        if "content" in message and "text" not in message:
            message["text"] = message.pop("content")
    return message


def _test(fields: Any) -> Any:
    test = as_typed(fields)
    if not isinstance(test, dict):
        return test
    for field in ("mocks", "tool_checks"):
        if isinstance(test.get(field), list):
            test[field] = [as_typed(each) for each in test[field]]
    if "message" in test:
        if "conversation" in test:
            raise invalid("Give `message` or `conversation`, not both")
        test["conversation"] = [{"role": "customer", "text": test.pop("message")}]
    elif isinstance(test.get("conversation"), list):
        test["conversation"] = [_message(each) for each in test["conversation"]]
    if isinstance(test.get("tags"), str):
        test["tags"] = [tag for tag in test["tags"].split(",") if tag.strip()]
    if isinstance(test.get("kind"), str):
        test["kind"] = field_name(test["kind"])
    return test


_TEST: TypeAdapter[TestDefinition] = TypeAdapter(Annotated[TestDefinition, BeforeValidator(_test)])


def checked(entries: Sequence[Entry], problems: list[Remark]) -> list[TestDefinition]:
    tests: list[TestDefinition] = []
    first: dict[str, Entry] = {}
    for entry in entries:
        if len(problems) > MOST_PROBLEMS:
            break
        try:
            tests.append(test := _TEST.validate_python(entry.fields))
        except ValidationError as error:
            problems += (_as_written(fault, entry) for fault in error.errors())
            continue
        if test.id and first.setdefault(test.id, entry) is not entry:
            problems.append(Remark(entry.where(("id",)), f"The test at {first[test.id].where(())} has this id too"))
    return tests


def in_plain_words(fault: Mapping[str, Any]) -> tuple[Place, str]:
    place = (*(step for step in fault["loc"] if not str(step).startswith("<")), *fault.get("ctx", {}).get("at", ()))
    return place, _PLAIN_MESSAGES.get(fault["type"], field_error(fault).message)


def _as_written(fault: Mapping[str, Any], entry: Entry) -> Remark:
    """Speaks of the file's own fields: `message` has become a conversation by the time it is checked."""
    place, message = in_plain_words(fault)
    if place[:1] == ("conversation",):
        if fault["type"] == "missing" and len(place) == 1:
            place, message = (), "Give a `message` or a `conversation`"
        elif "message" in as_typed(entry.fields):
            place = ("message",)
    return Remark(entry.where(place), message)


def fields_of(test: TestDefinition) -> dict[str, Any]:
    """The shortest way to type the test, in the order in which people read it."""
    fields = test.model_dump(mode="json", exclude_defaults=True)
    if test.kind == "replay" and len(test.conversation) == 1:
        fields["message"] = fields.pop("conversation")[0]["text"]
    return dict(sorted(fields.items(), key=lambda field: FIELDS.index(field[0])))


FIELDS = (
    "id", "kind", "message", "conversation", "expectation", "name", "customer", "goal", "criteria", "first_message",
    "max_turns", "allow_read_only", "tags", "mocks", "tool_checks",
)  # fmt: skip
