"""One promptfoo test becomes replay tests: the filled-in prompt is what is asked, the rubrics are the expectation."""

import itertools
import json
import math
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from greenroom.files.fields import ROLES, field_name

MOST_COMBINATIONS = 1000
MOST_FILLED = 200_000
_VARIABLE = re.compile(r"\{\{\s*([\w.]+)\s*(?:\|\s*(?:safe|trim)\s*)?\}\}")
_QUESTIONS = ("message", "question", "query", "input", "prompt", "user_input", "user_message", "text")
_CARRIED = {"vars", "assert", "metadata"}


class NotCarried(Exception):
    """The reason, for the user."""


@dataclass
class Translator:
    load: Callable[[str], str]
    """Gives a `file://` reference's text, and any other text as it is."""
    question: str | None = None
    """The variable that the user chose as the message."""
    prompt: Any = None
    """A text, or a list of chat messages."""
    defaults: dict[str, Any] = field(default_factory=dict)

    def tests(self, test: Any, note: Callable[[str], None]) -> Iterator[dict[str, Any]]:
        if not isinstance(test, dict):
            raise NotCarried("it is not a test with `vars` and `assert`")
        if others := sorted((test.keys() | self.defaults.keys()) - _CARRIED):
            note(", ".join(f"`{key}`" for key in others))
        rubrics = list(_rubrics([*listed(self.defaults.get("assert")), *listed(test.get("assert"))], note))
        if not rubrics:
            raise NotCarried("it has no llm-rubric")
        metadata = {**_mapping(self.defaults, "metadata"), **_mapping(test, "metadata")}
        tags = metadata.pop("tags", None)
        if metadata:
            note(f"the metadata {', '.join(metadata)}")
        given = {**_mapping(self.defaults, "vars"), **_mapping(test, "vars")}
        choices = [each if _is_several(each) else [each] for each in given.values()]
        if math.prod(map(len, choices)) > MOST_COMBINATIONS:
            raise NotCarried(f"its variables have more than {MOST_COMBINATIONS:,} combinations")
        for values in itertools.product(*choices):
            variables = dict(zip(given, values, strict=True))
            expectation = "\n".join(self._filled(self.load(rubric), variables).strip() for rubric in rubrics)
            yield {**self._asked(variables, note), "expectation": expectation, "tags": tags}

    def _asked(self, variables: dict[str, Any], note: Callable[[str], None]) -> dict[str, Any]:
        if self.prompt is None or self.question:
            name = self._question_among(variables)
            if others := [each for each in variables if each != name]:
                note(f"in the message, the variables {', '.join(others)}")
            return {"message": self._value(name, variables)}
        if isinstance(self.prompt, str):
            return {"message": self._filled(self.prompt, variables).strip()}
        return {
            "conversation": [
                {"role": turn["role"], "text": self._filled(turn["content"], variables).strip()}
                for turn in self.prompt
                if turn["role"] in ROLES
            ]
        }

    def _question_among(self, variables: dict[str, Any]) -> str:
        names = {field_name(name): name for name in variables}
        wanted = [field_name(self.question)] if self.question else [*names] if len(names) == 1 else _QUESTIONS
        for name in wanted:
            if name in names:
                return names[name]
        raise NotCarried("no prompt says which variable is the message; name it with --column message=NAME")

    def _filled(self, template: str, variables: dict[str, Any]) -> str:
        if re.search(r"\{[{%#]", _VARIABLE.sub("", template)):
            raise NotCarried("its template does more than fill in {{variables}}")
        if sum(len(self._value(name, variables)) for name in _VARIABLE.findall(template)) > MOST_FILLED:
            raise NotCarried(f"its template fills to more than {MOST_FILLED:,} characters")
        return _VARIABLE.sub(lambda found: self._value(found[1], variables), template)

    def _value(self, name: str, variables: dict[str, Any]) -> str:
        value: Any = variables
        for step in [name] if name in variables else name.split("."):
            value = value.get(step) if isinstance(value, dict) else None
        if value is None:
            raise NotCarried(f"it gives no variable `{name}`")
        return self.load(value) if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _rubrics(assertions: list[Any], note: Callable[[str], None]) -> Iterator[str]:
    for assertion in assertions:
        kind = assertion.get("type", "$ref") if isinstance(assertion, dict) else "unreadable"
        if kind != "llm-rubric" or not isinstance(assertion.get("value"), str):
            note(f"the assertion `{kind}`")
            continue
        if others := sorted(assertion.keys() - {"type", "value"}):
            note(f"the rubric's {', '.join(others)}")
        yield assertion["value"]


def _is_several(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(each, str) for each in value)


def listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _mapping(test: dict[str, Any], key: str) -> dict[str, Any]:
    if not isinstance(value := test.get(key) or {}, dict):
        raise NotCarried(f"its `{key}` are not written out in it")
    return value
