"""JSON and JSON Lines. As in YAML, a bare `1.10` or `true` is text, except under the keys that hold free-form JSON."""

import json
import re
from collections.abc import Iterator
from typing import Any

from greenroom.files.remarks import MOST_PROBLEMS, Remark
from greenroom.files.yaml_text import DEEPEST, FREE_FORM_KEYS

_TOO_DEEP = f"nested deeper than {DEEPEST} levels"
_NOT_SPACE = re.compile(r"[^\s\ufeff\x1a]")
_NEXT_RECORD = re.compile(r"[\r\n](?=[{\[])")


class _Number(str):
    """As it was written."""


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for key, value in pairs:
        if key in fields:
            raise ValueError(f"{key[:100]!r} is given twice")
        fields[key] = value
    return fields


_DECODER = json.JSONDecoder(
    object_pairs_hook=_without_repeats, parse_int=_Number, parse_float=_Number, parse_constant=lambda _: None
)


def json_values(text: str, name: str, problems: list[Remark]) -> Iterator[tuple[int, Any]]:
    """Each value at the top of the text, with its line. After a broken one it goes on at the next."""
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    line, counted, position = 1, 0, 0
    while (found := _NOT_SPACE.search(text, position)) and len(problems) <= MOST_PROBLEMS:
        line, counted = line + text.count("\n", counted, found.start()), found.start()
        try:
            value, position = _DECODER.raw_decode(text, counted)
            value = _as_written(value, 0, False)
        except (ValueError, RecursionError) as error:
            following = _NEXT_RECORD.search(text, counted)
            position = following.end() if following else len(text)
            problems.append(_problem(error, name, line, position))
        else:
            yield line, value


def _problem(error: Exception, name: str, line: int, record_end: int) -> Remark:
    if not isinstance(error, json.JSONDecodeError):
        return Remark(f"{name}:{line}", _TOO_DEEP if isinstance(error, RecursionError) else str(error))
    if error.pos >= record_end:
        return Remark(f"{name}:{line}", "Not valid JSON: what begins on this line is never closed")
    return Remark(f"{name}:{error.lineno}", f"Not valid JSON: {error.msg.removesuffix(' at')} at column {error.colno}")


def _as_written(value: Any, depth: int, free_form: bool) -> Any:
    if depth > DEEPEST:
        raise ValueError(_TOO_DEEP)
    if isinstance(value, dict):
        return {
            key: _as_written(each, depth + 1, free_form or key.lower() in FREE_FORM_KEYS) for key, each in value.items()
        }
    if isinstance(value, list):
        return [_as_written(each, depth + 1, free_form) for each in value]
    if isinstance(value, _Number):
        return json.loads(value) if free_form else str(value)
    return json.dumps(value) if isinstance(value, bool) and not free_form else value
