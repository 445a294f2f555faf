"""A field's value as the text of one cell, and back, exactly."""

import json
import re
from typing import Any

from greenroom.files.fields import ROLES
from greenroom.files.json_text import json_values
from greenroom.files.remarks import Remark
from greenroom.files.yaml_text import Unparsable, parse_yaml

# Reading trims a cell and evens out its line ends, and a workbook cannot hold control characters. Whatever
# that would lose is written in Excel's own notation.
_FRAGILE = re.compile(r"\A\s|\s\Z|[\x00-\x08\x0b-\x1f\ufeff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")
_LINE_END_OR_ESCAPE = re.compile(r"(?:_x000D_)?\r?\n|\r|_x(?![Dd][89A-Fa-f])([0-9A-Fa-f]{4})_")
_SPEAKER = re.compile(rf"^[ \t]*({'|'.join(ROLES)}) *:", re.IGNORECASE | re.MULTILINE | re.ASCII)


def value_of(field: str, cell: str) -> Any:
    """Raises ValueError, with a message for the user."""
    text = text_of(cell)
    if field in {"mocks", "tool_checks"} or (field in {"conversation", "tags"} and text.startswith("[")):
        return _list_in(text)
    if field == "conversation":
        return _transcript(text)
    if field == "tags":
        return [tag.strip() for tag in re.split(r"[,;\n]", text) if tag.strip()]
    return text


def text_of(cell: str) -> str:
    return _LINE_END_OR_ESCAPE.sub(lambda found: chr(int(found[1], 16)) if found[1] else "\n", cell.strip())


def cell_of(field: str, value: Any) -> str:
    if isinstance(value, str):
        return _escaped(value)
    if field == "tags" and not any(re.search(r"[,;\[]", tag) for tag in value):
        return _escaped(", ".join(value))
    if field == "conversation":
        readable = "\n".join(f"{message['role'].title()}: {message['text']}" for message in value)
        if _transcript(readable) == value:
            return _escaped(readable)
    return _escaped(json.dumps(value, ensure_ascii=False))


def _escaped(text: str) -> str:
    # In lower case: Excel's own `_x000D_` before a line feed is a Windows line end, and is evened out.
    return _FRAGILE.sub(lambda fragile: f"_x{ord(fragile[0]):04x}_", text)


def _transcript(text: str) -> list[dict[str, str]]:
    before, *parts = _SPEAKER.split(text)
    if before and parts:
        raise ValueError("Begin each message on a new line, with `Customer:` or `Agent:`")
    turns = zip(parts[::2], parts[1::2], strict=True) if parts else [("customer", text)]
    return [{"role": ROLES[speaker.lower()], "text": said.strip()} for speaker, said in turns]


def _list_in(text: str) -> Any:
    problems: list[Remark] = []
    values = [value for _, value in json_values(text, "", problems)]
    if problems:
        try:
            values = [parse_yaml(text).value]
        except Unparsable as error:
            raise ValueError(f"Must be a list in JSON or YAML: {error}") from None
    return values[0] if len(values) == 1 and isinstance(values[0], list) else values
