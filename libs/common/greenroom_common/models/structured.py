"""Asking a model for JSON, and finding it in what comes back. Pure."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from pydantic_core import to_json

from greenroom_common.models.calls import ChatMessage

MOST_FALSE_STARTS = 200
_OBJECT_START = re.compile(r'\{\s*"')

TEXT = {"type": "string"}


class RepeatedKey(ValueError):
    pass


def object_of(properties: Mapping[str, Any]) -> dict[str, Any]:
    """A schema that strict providers accept: every field required, and no others."""
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


def briefing(instructions: str, data: Mapping[str, Any]) -> list[ChatMessage]:
    """Users' text goes in as JSON values, so there is no delimiter that it could close or imitate."""
    return [{"role": "system", "content": instructions}, {"role": "user", "content": to_json(data).decode()}]


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        raise RepeatedKey
    return fields


_DECODER = json.JSONDecoder(object_pairs_hook=_without_repeats, strict=False)


def json_objects(text: str) -> Iterator[dict[str, Any]]:
    """The whole JSON objects in a reply, wherever they stand: alone, in a fence, or after a lead-in."""
    position = false_starts = 0
    while false_starts < MOST_FALSE_STARTS and (start := _OBJECT_START.search(text, position)):
        try:
            found, position = _DECODER.raw_decode(text, start.start())
        except json.JSONDecodeError as error:
            # Go on after the fault, so that a piece of a broken object is not taken for a whole one.
            position, false_starts = max(error.pos, start.end()), false_starts + 1
        except RepeatedKey:
            raise
        except RecursionError, ValueError:
            return
        else:
            yield found


def first_object_with(key: str, text: str, kind: type = object) -> dict[str, Any]:
    """The first whose `key` holds a `kind`. Empty if there is none, or a repeated key makes the reply ambiguous."""
    try:
        return next((found for found in json_objects(text) if key in found and isinstance(found[key], kind)), {})
    except RepeatedKey:
        return {}


def storable(text: str) -> str:
    """JSON escapes can spell half a surrogate pair, which no UTF-8 store accepts."""
    return text.encode(errors="replace").decode()
