import json
from collections.abc import Iterable
from typing import Any

from greenroom.files.cells import cell_of
from greenroom.files.delimited import write_delimited
from greenroom.files.fields import FIELDS, fields_of
from greenroom.files.formats import FORMATS, Format
from greenroom.files.yaml_text import as_yaml
from greenroom_common.api.base import Shape
from greenroom_common.api.tests import TestDefinition
lazy from greenroom.files.workbook import write_workbook

_USUAL_COLUMNS = {"id", "message", "expectation", "tags"}


def write_tests(tests: Iterable[TestDefinition], form: Format, agent: Shape | None = None) -> bytes:
    """Reading the result gives the same tests. Only YAML and JSON have a place for the agent."""
    typed = [fields_of(test) for test in tests]
    suite = {**({"agent": agent.model_dump(mode="json", exclude_defaults=True)} if agent else {}), "tests": typed}
    match form:
        case "yaml":
            return as_yaml(suite).encode()
        case "json":
            return f"{json.dumps(suite, ensure_ascii=False, indent=2)}\n".encode()
        case "jsonl":
            return "".join(f"{json.dumps(test, ensure_ascii=False)}\n" for test in typed).encode()
        case "csv":
            return write_delimited(_table(typed))
        case "xlsx":
            return write_workbook(_table(typed))
    raise ValueError(f"The formats are {', '.join(FORMATS)}")


def _table(tests: list[dict[str, Any]]) -> list[list[str]]:
    header = sorted(_USUAL_COLUMNS.union(*tests), key=FIELDS.index)
    return [header, *([cell_of(name, test.get(name, "")) for name in header] for test in tests)]
