"""Comparing a tool call's arguments with those that a mock or a check names. Pure."""

from pydantic import JsonValue
from pydantic_core import to_json


def includes(given: JsonValue, wanted: JsonValue) -> bool:
    """An object may have more fields than are wanted. 1042 and "1042" are the same order number."""
    if isinstance(wanted, dict):
        return isinstance(given, dict) and all(
            name in given and includes(given[name], value) for name, value in wanted.items()
        )
    if isinstance(wanted, list):
        return isinstance(given, list) and len(given) == len(wanted) and all(map(includes, given, wanted, strict=True))
    return not isinstance(given, dict | list) and _spelt(given) == _spelt(wanted)


def same(first: JsonValue, second: JsonValue) -> bool:
    return includes(first, second) and includes(second, first)


def _spelt(scalar: JsonValue) -> str:
    if isinstance(scalar, float) and scalar.is_integer():
        scalar = int(scalar)
    return scalar if isinstance(scalar, str) else to_json(scalar).decode()
