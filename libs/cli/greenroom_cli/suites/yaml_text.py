"""YAML in which text stays text: `007`, `no` and `13:00` are what was typed, and every value knows its line.

Only under the keys that hold free-form JSON is a bare `true` or `12` a boolean or a number.
"""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import yaml

Place = tuple[str | int, ...]

FREE_FORM_KEYS = frozenset({"parameters", "body", "result", "arguments"})
DEEPEST = 64
MOST_VALUES = 2_000_000

_JSON_SCALAR = re.compile(r"true|false|-?(0|[1-9][0-9]{0,17})(\.[0-9]+)?")
_NULLS = {"", "~", "null", "Null", "NULL"}


class Unparsable(Exception):
    def __init__(self, line: int | None, cause: str) -> None:
        super().__init__(cause)
        self.line = line


@dataclass
class Parsed:
    value: Any = None
    lines: dict[Place, int] = field(default_factory=dict)

    def line_of(self, place: Sequence[str | int]) -> int | None:
        """The line of this place, or of the nearest that encloses it."""
        nearest = (tuple(place[:depth]) for depth in range(len(place), -1, -1))
        return next((self.lines[each] for each in nearest if each in self.lines), None)


def parse_yaml(content: bytes | str) -> Parsed:
    try:
        return _Builder(yaml.parse(content, Loader=getattr(yaml, "CBaseLoader", yaml.BaseLoader))).document()
    except yaml.MarkedYAMLError as error:
        hint = " (a text that holds ': ' needs quotes around it)" if "mapping values" in str(error.problem) else ""
        raise Unparsable(
            error.problem_mark.line + 1 if error.problem_mark else None, f"{error.problem}{hint}"
        ) from None
    except yaml.YAMLError as error:
        raise Unparsable(None, f"this is not UTF-8 text; save it as UTF-8 ({str(error).splitlines()[0]})") from None


class _Builder:
    """Builds from the parser's events, which is where depth and aliases can be bounded."""

    def __init__(self, events: Iterator[Any]) -> None:
        self._events = events
        self._parsed = Parsed()
        self._anchors: dict[str, tuple[Any, int]] = {}
        self._values = 0

    def document(self) -> Parsed:
        for event in self._events:
            if isinstance(event, yaml.NodeEvent) and (value := self._value(event, ())) is not None:
                if self._parsed.value is not None:
                    raise Unparsable(_line(event), "a second document begins here; keep to one")
                self._parsed.value = value
        return self._parsed

    def _value(self, event: Any, place: Place) -> Any:
        if len(place) > DEEPEST:
            raise Unparsable(_line(event), f"nested deeper than {DEEPEST} levels")
        self._parsed.lines.setdefault(place, _line(event))
        before = self._values
        self._values += 1
        if isinstance(event, yaml.AliasEvent):
            return self._alias(event)
        if event.tag and not event.tag.startswith("tag:yaml.org"):
            raise Unparsable(_line(event), "a text that begins with '!' needs quotes around it")
        if isinstance(event, yaml.ScalarEvent):
            value = _scalar(event, place)
        elif isinstance(event, yaml.SequenceStartEvent):
            value = [self._value(item, (*place, index)) for index, item in enumerate(self._children())]
        else:
            value = self._mapping(place)
        if event.anchor:
            self._anchors[event.anchor] = value, self._values - before
        return value

    def _alias(self, event: Any) -> Any:
        if event.anchor not in self._anchors:
            raise Unparsable(
                _line(event), f"there is no anchor &{event.anchor}; a text that begins with '*' needs quotes"
            )
        value, size = self._anchors[event.anchor]
        self._values += size
        if self._values > MOST_VALUES:
            raise Unparsable(_line(event), f"the aliases expand to more than {MOST_VALUES:,} values")
        return value

    def _mapping(self, place: Place) -> dict[str, Any]:
        own: dict[str, Any] = {}
        for key in self._children():
            if not isinstance(key, yaml.ScalarEvent):
                raise Unparsable(_line(key), "a key must be plain text; a text that begins with '{' needs quotes")
            if key.value in own:
                raise Unparsable(_line(key), f"{key.value!r} is given twice")
            self._parsed.lines[*place, key.value] = _line(key)
            own[key.value] = self._value(next(self._events), (*place, key.value))
        merged = own.pop("<<", [])
        for defaults in merged if isinstance(merged, list) else [merged]:
            if not isinstance(defaults, dict):
                raise Unparsable(self._parsed.lines[*place, "<<"], "only a mapping can be merged")
            own = defaults | own
        return own

    def _children(self) -> Iterator[Any]:
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            yield event


def _scalar(event: Any, place: Place) -> Any:
    if event.style or event.tag:
        return event.value
    if event.value in _NULLS:
        return None
    if not FREE_FORM_KEYS.isdisjoint(place) and _JSON_SCALAR.fullmatch(event.value):
        return json.loads(event.value)
    return event.value


def _line(event: Any) -> int:
    return int(event.start_mark.line) + 1
