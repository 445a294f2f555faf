"""From a file of any format to its tests: all of them, or every problem."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple

from greenroom.files.decoding import decoded
from greenroom.files.delimited import read_delimited
from greenroom.files.documents import parse_document
from greenroom.files.fields import FIELDS, Entry, checked, field_name
from greenroom.files.formats import MOST_TESTS, TABLES, Format, format_to_read
from greenroom.files.promptfoo import sources as promptfoo
from greenroom.files.remarks import FileRefused, Remark
from greenroom.files.sheets import Sheet, entries_in, header_of, no_header
from greenroom.files.yaml_text import Parsed, Place
from greenroom_common.api.tests import TestDefinition
lazy from greenroom.files.workbook import read_workbook


class ReadTests(NamedTuple):
    tests: list[TestDefinition]
    notes: list[Remark]
    """What was not carried over, and what was assumed."""


def read_tests(
    content: bytes,
    name: str,
    columns: Mapping[str, str] | None = None,
    beside: Callable[[str], bytes] | None = None,
) -> ReadTests:
    """Raises `FileRefused`.

    `columns` gives, for a field, the title of the column that holds it. `beside` fetches a file that a promptfoo
    config names.
    """
    columns = {field_name(field): title for field, title in (columns or {}).items()}
    if unknown := [field for field in columns if field not in FIELDS]:
        raise FileRefused.at(name, f"A test has no field `{unknown[0]}`. It has {', '.join(FIELDS)}")
    form = format_to_read(content, name)
    problems: list[Remark] = []
    notes: list[Remark] = []
    if form in TABLES:
        entries = _in_sheets(_sheets(content, name, form, columns, notes), columns, problems, notes)
    elif promptfoo.is_config((parsed := parse_document(content, name, form, notes)).value):
        entries = promptfoo.in_config(parsed, name, columns, beside, problems, notes)
    else:
        entries = [_renamed(entry, columns) for entry in entries_of(parsed, name, problems)]
        if is_suite(parsed):
            notes.append(Remark(name, "Left out: the agent"))
    tests, notes = tests_of(entries, name, problems), list(dict.fromkeys(notes))
    if problems or not tests:
        raise FileRefused(problems or [Remark(name, "There are no tests in it"), *notes])
    return ReadTests(tests, notes)


def tests_of(entries: list[Entry], name: str, problems: list[Remark]) -> list[TestDefinition]:
    if len(entries) > MOST_TESTS:
        raise FileRefused.at(name, f"A file may hold at most {MOST_TESTS:,} tests")
    return checked(entries, problems)


def is_suite(parsed: Parsed) -> bool:
    return isinstance(parsed.value, dict) and "agent" in map(field_name, parsed.value)


def entries_of(parsed: Parsed, name: str, problems: list[Remark]) -> list[Entry]:
    """A document is a list of tests, has one under `tests`, or is a single test."""

    def where(at: Place, place: Place) -> str:
        return parsed.where(name, (*at, *place))

    tests: Any = parsed.value
    at: Place = ()
    if isinstance(tests, dict):
        keys = [field_name(key) for key in tests]
        if {"agent", "tests"}.isdisjoint(keys):
            return [Entry(tests, partial(where, ()))]
        for key, typed in zip(keys, tests, strict=True):
            if key not in {"agent", "tests"}:
                problems.append(Remark(parsed.where(name, (typed,)), "Unknown field"))
        if keys.count("agent") > 1 or keys.count("tests") > 1:
            raise FileRefused.at(parsed.where(name, ()), "A field is given twice, in different letter case")
        tests, at = dict(zip(keys, tests.values(), strict=True)).get("tests"), ("tests",)
    if not isinstance(tests, list | None):
        problems.append(Remark(parsed.where(name, at), "Must be a list of tests, in YAML, JSON, .csv or .xlsx"))
        return []
    return [Entry(test, partial(where, (*at, index))) for index, test in enumerate(tests or ())]


def _renamed(entry: Entry, columns: Mapping[str, str]) -> Entry:
    if not columns or not isinstance(entry.fields, dict):
        return entry
    chosen = {field_name(title): field for field, title in columns.items()}
    return entry._replace(fields={chosen.get(field_name(key), key): value for key, value in entry.fields.items()})


def _sheets(content: bytes, name: str, form: Format, columns: Mapping[str, str], notes: list[Remark]) -> list[Sheet]:
    if form == "csv":
        return [read_delimited(decoded(content, name, notes), name, columns)]
    return read_workbook(content, name, notes)


def _in_sheets(
    sheets: list[Sheet], columns: Mapping[str, str], problems: list[Remark], notes: list[Remark]
) -> list[Entry]:
    headers = [header_of(sheet, columns) for sheet in sheets]
    if sheets and not any(headers):
        raise FileRefused([no_header(sheet) for sheet in sheets])
    entries: list[Entry] = []
    for sheet, header in zip(sheets, headers, strict=True):
        if header and promptfoo.is_table(sheet.rows[header]):
            entries += promptfoo.in_table(sheet, header, columns, problems, notes)
        elif header:
            entries += entries_in(sheet, header, columns, problems, notes)
        elif sheet.rows:
            notes.append(Remark(sheet.place, "Left out: the sheet has no header of a table of tests"))
    return entries
