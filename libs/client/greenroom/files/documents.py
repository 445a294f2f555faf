"""A YAML, JSON or JSON Lines file as one value."""

from greenroom.files.decoding import decoded
from greenroom.files.formats import Format
from greenroom.files.json_text import json_values
from greenroom.files.remarks import FileRefused, Remark
from greenroom.files.yaml_text import Parsed, Unparsable, parse_yaml


def parse_document(content: bytes, name: str, form: Format, notes: list[Remark]) -> Parsed:
    text = decoded(content, name, notes)
    if form == "yaml":
        try:
            return parse_yaml(text)
        except Unparsable as error:
            raise FileRefused.at(f"{name}:{error.line}" if error.line else name, str(error)) from None
    problems: list[Remark] = []
    values = list(json_values(text, name, problems))
    if problems:
        raise FileRefused(problems)
    if len(values) == 1:
        return Parsed(values[0][1], {(): values[0][0]} if form == "jsonl" else {})
    return Parsed([value for _, value in values], {(index,): line for index, (line, _) in enumerate(values)})
