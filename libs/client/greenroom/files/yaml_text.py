"""YAML in which text stays text: `007`, `no` and `13:00` are what was typed, and every value knows its line.

Only under the keys that hold free-form JSON is a bare `true` or `12` a boolean or a number.
"""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import yaml

from greenroom_common.api.problems import field_path

type Place = tuple[str | int, ...]

FREE_FORM_KEYS = frozenset({"parameters", "body", "result", "arguments"})
PROSE_KEYS = frozenset(
    {"instructions", "message", "text", "expectation", "customer", "goal", "criteria", "first_message", "result"}
)
DEEPEST = 64
MOST_EXPANDED = 128 * 2**20
"""Characters that a file may hold once its aliases are written out."""

# What a value counts for besides its text, so that a flood of empty lists is bounded too.
_VALUE_SIZE = 64
_HINTS = {
    "mapping values": "a text that holds ': ' needs quotes around it",
    "cannot start any token": "indent with spaces, not tabs; a text that begins with '`', '@' or '%' needs quotes",
    "did not find expected": "check the indentation; a text that begins with a quote or '[' needs quotes around it all",
}
_TIGHT_COMMENT = re.compile(rb"[^ ] #[^ #]")
_JSON_SCALAR = re.compile(r"true|false|-?(0|[1-9][0-9]{0,17})(\.[0-9]+(e[-+][0-9]{1,3})?)?")
_LONG_INTEGER = re.compile(r"-?[1-9][0-9]{0,999}")
_INTEGER_TAG = "tag:yaml.org,2002:int"
_NULLS = {"", "~", "null", "Null", "NULL"}


class Unparsable(Exception):
    def __init__(self, line: int | None, cause: str) -> None:
        super().__init__(cause)
        self.line = line


@dataclass
class Parsed:
    value: Any = None
    lines: dict[Place, int] = field(default_factory=dict)

    def where(self, name: str, place: Place) -> str:
        line = self.line_of(place)
        return ": ".join(filter(None, (f"{name}:{line}" if line else name, field_path(place))))

    def line_of(self, place: Sequence[str | int]) -> int | None:
        """The line of this place, in any letter case, or of the nearest that encloses it."""
        nearest = (_folded(place[:depth]) for depth in range(len(place), -1, -1))
        return next((self.lines[each] for each in nearest if each in self.lines), None)


def parse_yaml(text: str) -> Parsed:
    content = text.encode()
    try:
        return _Builder(content).document()
    except yaml.MarkedYAMLError as error:
        hint = "".join(f" ({hint})" for words, hint in _HINTS.items() if words in str(error.problem))
        raise Unparsable(
            error.problem_mark.line + 1 if error.problem_mark else None, f"{error.problem}{hint}"
        ) from None
    except yaml.reader.ReaderError as error:
        line = content.count(b"\n", 0, error.position) + 1
        raise Unparsable(line, f"{error.reason}; save the file as plain UTF-8 text") from None


class _Builder:
    """Builds from the parser's events, which is where depth and aliases can be bounded."""

    def __init__(self, content: bytes) -> None:
        self._events: Iterator[Any] = yaml.parse(content, Loader=getattr(yaml, "CBaseLoader", yaml.BaseLoader))
        self._before_comment = {
            number: line[: found.start() + 1]
            for number, line in enumerate(content.splitlines())
            if (found := _TIGHT_COMMENT.search(line))
        }
        self._parsed = Parsed()
        self._anchors: dict[str, tuple[Any, int]] = {}
        self._size = 0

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
        self._parsed.lines.setdefault(_folded(place), _line(event))
        before = self._size
        self._size += _VALUE_SIZE + len(getattr(event, "value", ""))
        if isinstance(event, yaml.AliasEvent):
            return self._alias(event)
        if event.tag and not event.tag.startswith("tag:yaml.org"):
            raise Unparsable(_line(event), "a text that begins with '!' needs quotes around it")
        if isinstance(event, yaml.ScalarEvent):
            self._require_whole(event, place)
            value = _scalar(event, place)
        elif isinstance(event, yaml.SequenceStartEvent):
            value = [self._value(item, (*place, index)) for index, item in enumerate(self._children())]
        else:
            value = self._mapping(place)
        if event.anchor:
            self._anchors[event.anchor] = value, self._size - before
        return value

    def _require_whole(self, event: Any, place: Place) -> None:
        """YAML reads `Order #12 is late` as `Order`, and the test would then quietly ask something else."""
        before = self._before_comment.get(event.end_mark.line)
        if before is None or event.style or PROSE_KEYS.isdisjoint(_folded(place[-1:])):
            return
        if event.value and before.endswith(event.value.split(" ")[-1].encode()):
            raise Unparsable(
                event.end_mark.line + 1, "a text that holds ' #' needs quotes around it; a comment begins with '# '"
            )

    def _alias(self, event: Any) -> Any:
        if event.anchor not in self._anchors:
            raise Unparsable(
                _line(event), f"there is no anchor &{event.anchor}; a text that begins with '*' needs quotes"
            )
        value, size = self._anchors[event.anchor]
        self._size += size
        if self._size > MOST_EXPANDED:
            raise Unparsable(_line(event), f"the aliases expand to more than {MOST_EXPANDED:,} characters")
        return value

    def _mapping(self, place: Place) -> dict[str, Any]:
        own: dict[str, Any] = {}
        merges = False
        for key in self._children():
            if not isinstance(key, yaml.ScalarEvent):
                raise Unparsable(_line(key), "a key must be plain text; a text that begins with '{' needs quotes")
            if key.value in own:
                raise Unparsable(_line(key), f"{key.value!r} is given twice")
            self._parsed.lines[_folded((*place, key.value))] = _line(key)
            merges |= key.value == "<<" and not key.style
            own[key.value] = self._value(next(self._events), (*place, key.value))
        merged = own.pop("<<") if merges else []
        for defaults in merged if isinstance(merged, list) else [merged]:
            if not isinstance(defaults, dict):
                raise Unparsable(self._parsed.line_of((*place, "<<")), "only a mapping can be merged")
            own = defaults | own
        return own

    def _children(self) -> Iterator[Any]:
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            yield event


def _scalar(event: Any, place: Place) -> Any:
    if event.tag == _INTEGER_TAG and is_free_form(place) and _LONG_INTEGER.fullmatch(event.value):
        return int(event.value)
    if event.style or event.tag:
        return event.value
    if event.value in _NULLS:
        return None
    if is_free_form(place) and _JSON_SCALAR.fullmatch(event.value):
        return json.loads(event.value)
    return event.value


def is_free_form(place: Place) -> bool:
    return not FREE_FORM_KEYS.isdisjoint(_folded(place))


def _folded(place: Sequence[str | int]) -> Place:
    return tuple(step.lower() if isinstance(step, str) else step for step in place)


def _line(event: Any) -> int:
    return int(event.start_mark.line) + 1


class _Dumper(yaml.SafeDumper):
    def represent_text(self, text: str) -> yaml.ScalarNode:
        # Only double quotes keep YAML's other line breaks as they are.
        style = '"' if re.search("[\x85\u2028\u2029]", text) else "|" if "\n" in text else None
        return self.represent_scalar("tag:yaml.org,2002:str", text, style)

    def represent_integer(self, number: int) -> yaml.ScalarNode:
        """A long row of digits is read as text, so a number that long is given its tag."""
        return self.represent_scalar(_INTEGER_TAG, str(number), None if _JSON_SCALAR.fullmatch(str(number)) else "'")


_Dumper.add_representer(str, _Dumper.represent_text)
_Dumper.add_representer(int, _Dumper.represent_integer)


def as_yaml(value: Any) -> str:
    return yaml.dump(value, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=120)
