"""Paths into an endpoint's JSON, such as `data.items[0].text`, and what to tell someone whose path goes astray."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

_ABSENT = sentinel("_ABSENT")


def matches(path: str, documents: Sequence[Any]) -> list[Any]:
    found = documents
    for step in _steps(path):
        found = [_inside(each, step) for each in found]
    return [each for each in found if each is not _ABSENT and each is not None]


def outline(path: str | None, documents: Sequence[Any]) -> str:
    """What there is at the place where the path goes astray."""
    value, where = (documents[0] if documents else None), "the body"
    for step in _steps(path or ""):
        if (inner := _inside(value, step)) is _ABSENT:
            break
        value, where = inner, f"`{step}`"
    return f"{where} is {described(value)}"


def where_text_is(documents: Sequence[Any]) -> str:
    paths = dict.fromkeys(islice((path for each in documents[:20] for path in _paths_to_text(each, "")), 100))
    found = ", ".join(f"`{path.removeprefix('.')[:200]}`" for path in list(paths)[:8] if path)
    return "Set `endpoint.reply` to where the answer is." + (f" There is text at {found}." if found else "")


def described(value: Any) -> str:
    if isinstance(value, dict):
        return f"an object with the keys {', '.join(f'`{key[:60]}`' for key in list(value)[:20]) or '(none)'}"
    if isinstance(value, list):
        return f"a list of {len(value)}"
    return "plain text" if isinstance(value, str) else "empty" if value is None else "a number or a boolean"


def _steps(path: str) -> list[str]:
    return re.findall(r"[^.\[\]]+", path.removeprefix("$"))


def _inside(value: Any, step: str) -> Any:
    if isinstance(value, list) and re.fullmatch(r"-?[0-9]+", step) and -len(value) <= int(step) < len(value):
        return value[int(step)]
    return value.get(step, _ABSENT) if isinstance(value, dict) else _ABSENT


def _paths_to_text(value: Any, path: str) -> Iterator[str]:
    if isinstance(value, str):
        yield path
    elif isinstance(value, dict):
        for key, inner in value.items():
            yield from _paths_to_text(inner, f"{path}.{key}")
    elif isinstance(value, list) and value:
        yield from _paths_to_text(value[0], f"{path}[0]")
