"""What differs between two configurations, as lines that a person can read."""

import difflib
from collections.abc import Iterator, Mapping
from typing import Any

from pydantic_core import to_json

from greenroom_common.api.comparisons import Change
from greenroom_common.digests import digest

MOST_LINES = 200
# Matching lines up takes time that grows with the square of their number.
MOST_LINES_MATCHED = 2000


def changes(before: Mapping[str, Any], after: Mapping[str, Any]) -> list[Change]:
    return [
        Change(field=field, diff=_diff(list(_lines(field, before.get(field))), list(_lines(field, after.get(field)))))
        for field in {**before, **after}
        if before.get(field) != after.get(field)
    ]


def _lines(field: str, value: Any) -> Iterator[str]:
    if field == "knowledge":
        for each in value or ():
            yield f"{each['title']} ({len(each['text']):,} characters, {digest(each['text'])[:6]})"
    elif isinstance(value, str):
        yield from value.splitlines()
    elif isinstance(value, dict):
        yield from (f"{key}: {to_json(inner).decode()}" for key, inner in value.items())
    elif value is not None:
        for item in value if isinstance(value, list) else [value]:
            yield item if isinstance(item, str) else to_json(item).decode()


def _diff(old: list[str], new: list[str]) -> str:
    if len(old) + len(new) > MOST_LINES_MATCHED:
        kept = set(old) & set(new)
        lines = [f"{sign}{line}" for sign, side in (("-", old), ("+", new)) for line in side if line not in kept]
    else:
        lines = [line for line in list(difflib.unified_diff(old, new, n=1, lineterm=""))[2:] if line[:2] != "@@"]
    more = [f" … and {len(lines) - MOST_LINES} more lines"] if len(lines) > MOST_LINES else []
    return "\n".join([*lines[:MOST_LINES], *more]) or " (only the spacing or the order)"
