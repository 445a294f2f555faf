"""Finds the table in a sheet of rows, and the tests in the table."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

from greenroom.files.cells import value_of
from greenroom.files.fields import FIELDS, Entry, field_name
from greenroom.files.remarks import Remark
from greenroom.files.yaml_text import Place
from greenroom_common.api.problems import field_path

MOST_CELLS = 2_000_000
HEADER_WITHIN = 50
PROMPTFOO_CHECK = "__expected"


@dataclass
class Sheet:
    place: str
    rows: dict[int, list[str]]
    """Those that hold anything, by the number that a spreadsheet shows."""
    delimiter: str | None = None
    unreadable: dict[tuple[int, int], str] = field(default_factory=dict)
    """Why a cell, at this row and column, has no text."""

    def where(self, row: int, place: Place = ()) -> str:
        return ", ".join(filter(None, (f"{self.place}: row {row}", field_path(place))))


def column_names(cells: Sequence[str], columns: Mapping[str, str]) -> list[str]:
    """A column that has a field's name yields to one that was chosen for that field."""
    chosen = {field_name(title): name for name, title in columns.items()}
    names = [field_name(cell) for cell in cells]
    displaced = {chosen[name] for name in names if name in chosen}
    return [chosen.get(name) or (f"{name} (replaced)" if name in displaced else name) for name in names]


def header_of(sheet: Sheet, columns: Mapping[str, str]) -> int | None:
    for row in list(sheet.rows)[:HEADER_WITHIN]:
        names = set(column_names(sheet.rows[row], columns))
        replay = "expectation" in names and names & {"message", "conversation"}
        promptfoo = len(names) > 1 and any(name.startswith(PROMPTFOO_CHECK) for name in names)
        if replay or promptfoo or {"goal", "criteria"} <= names:
            return row
    return None


def no_header(sheet: Sheet) -> Remark:
    if not sheet.rows:
        return Remark(sheet.place, "There are no tests: it is empty")
    row = max(list(sheet.rows)[:HEADER_WITHIN], key=lambda row: sum(map(bool, sheet.rows[row])))
    found = ", ".join(repr(cell[:40]) for cell in sheet.rows[row][:12] if cell)
    return Remark(
        sheet.where(row),
        f"No header names the columns `message` and `expectation`, or `goal` and `criteria`. This row has {found}. "
        'Name other columns like this: --column expectation="Expected answer"',
        "no-header",
    )


def records(sheet: Sheet, header: int, problems: list[Remark], notes: list[Remark]) -> Iterator[tuple[int, list[str]]]:
    """The rows below the header, each as wide as it is."""
    titles = sheet.rows[header]
    width = max(index for index, title in enumerate(titles) if title.strip()) + 1
    body = {row: cells for row, cells in sheet.rows.items() if row > header and cells != titles}
    notes += (Remark(sheet.where(row), "Left out: it is above the header") for row in sheet.rows if row < header)
    usual = max(len(titles), min(map(len, body.values()), default=0))
    for row, cells in body.items():
        cells, beyond = (cells + [""] * width)[:width], cells[width:]
        # A stray delimiter pushes the cells to the right, even when the one that falls off the end is empty.
        shifted = len(sheet.rows[row]) > usual and cells[-1].strip()
        if sheet.delimiter and (shifted or "".join(beyond).strip()):
            cause = f"It has more cells than the header; a text that holds {sheet.delimiter!r} needs double quotes"
            problems.append(Remark(sheet.where(row), cause))
            continue
        untitled = [cell for cell, title in zip(cells, titles, strict=False) if not title.strip()]
        if "".join(untitled + beyond).strip():
            notes.append(Remark(sheet.place, "Left out: cells in a column that has no header"))
        yield row, cells


def entries_in(
    sheet: Sheet, header: int, columns: Mapping[str, str], problems: list[Remark], notes: list[Remark]
) -> Iterator[Entry]:
    names = column_names(sheet.rows[header], columns)
    for name in FIELDS:
        if names.count(name) > 1:
            problems.append(Remark(sheet.where(header), f"Two columns are named `{name}`"))
        if name in columns and name not in names:
            problems.append(Remark(sheet.where(header), f"There is no column {columns[name]!r}"))
    for name, title in zip(names, sheet.rows[header], strict=True):
        if name and name not in FIELDS:
            notes.append(Remark(sheet.where(header), f"Left out: the column {title.strip()[:100]!r}"))
    for row, cells in records(sheet, header, problems, notes):
        fields, known = {}, len(problems)
        for column, (name, cell) in enumerate(zip(names, cells, strict=False)):
            if name not in FIELDS or not cell.strip():
                continue
            if cause := sheet.unreadable.get((row, column)):
                problems.append(Remark(sheet.where(row, (name,)), cause))
                continue
            try:
                fields[name] = value_of(name, cell)
            except ValueError as error:
                problems.append(Remark(sheet.where(row, (name,)), str(error)))
        if len(problems) == known and fields:
            yield Entry(fields, partial(sheet.where, row))
        elif len(problems) == known:
            notes.append(Remark(sheet.where(row), "Left out: it holds no field of a test"))
