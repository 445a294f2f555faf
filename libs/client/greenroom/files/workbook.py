"""Excel workbooks. Only this module imports openpyxl, which is slow to load."""

import io
import re
import warnings
import zipfile
from collections.abc import Iterator, Sequence
from datetime import datetime, time, timedelta
from typing import Any

import openpyxl
from openpyxl.styles import Alignment, Font

from greenroom.files.remarks import FileRefused, Remark
from greenroom.files.sheets import MOST_CELLS, Sheet

UNPACKED_BYTES = 128 * 2**20
CELL_CHARACTERS = 32_767
_DIGITS = re.compile(r"(?P<grouped>#,##)?(?P<whole>0+)(\.(?P<decimals>0+))?(?P<percent>%)?")
_AS_TEXT = "Format the cell as Text, and type it again"


def read_workbook(content: bytes, name: str, notes: list[Remark]) -> list[Sheet]:
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if sum(part.file_size for part in archive.infolist()) > UNPACKED_BYTES:
                raise FileRefused.at(name, f"It unpacks to more than {UNPACKED_BYTES:,} bytes")
        with warnings.catch_warnings(action="ignore"):
            return list(_sheets(content, name, notes))
    except FileRefused:
        raise
    except Exception as error:  # openpyxl has no error of its own for a damaged file
        raise FileRefused.at(name, "This is not a workbook that can be read; save it again as .xlsx") from error


def _sheets(content: bytes, name: str, notes: list[Remark]) -> Iterator[Sheet]:
    # Only one view tells a formula that was never calculated from an empty cell; only the other has the results.
    typed, shown = (
        openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=view) for view in (False, True)
    )
    seen = 0
    for source, results in zip(typed.worksheets, shown.worksheets, strict=True):
        sheet = Sheet(f"{name}, sheet {source.title!r}", {})
        if source.sheet_state != "visible":
            notes.append(Remark(sheet.place, "Left out: the sheet is hidden"))
            continue
        for row, (sources, cells) in enumerate(zip(_rows(source), _rows(results), strict=True), 1):
            if (seen := seen + 1 + len(cells)) > MOST_CELLS:
                raise FileRefused.at(name, f"It has more than {MOST_CELLS:,} cells")
            texts = [_text(cell) for cell in cells]
            for column, cell in enumerate(cells):
                if cell.data_type == "e":
                    sheet.unreadable[row, column] = f"Excel shows the error {cell.value} here. {_AS_TEXT}"
                elif sources[column].data_type == "f" and cell.value is None and cell.data_type == "n":
                    texts[column] = "="
                    sheet.unreadable[row, column] = f"This is a formula that has no result. {_AS_TEXT}"
                elif _has_lost_its_spelling(cell):
                    notes.append(Remark(sheet.where(row), f"{cell.coordinate} is not text; read as {texts[column]}"))
            if "".join(texts).strip():
                sheet.rows[row] = texts
        yield sheet


def _rows(worksheet: Any) -> Any:
    worksheet.reset_dimensions()  # some programs state a wrong size
    return worksheet.iter_rows()


def _has_lost_its_spelling(cell: Any) -> bool:
    if isinstance(cell.value, int | float):
        plain = cell.number_format in {"General", "@"} or _DIGITS.fullmatch(cell.number_format)
        return not plain or abs(cell.value) >= 1e15
    return isinstance(cell.value, datetime)


def _text(cell: Any) -> str:
    """What the cell shows, which is the nearest to what was typed."""
    value = cell.value
    if value is None or isinstance(value, str):
        return value or ""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        return _number(value, cell.number_format)
    if isinstance(value, time | timedelta):
        return _clock(value, cell.number_format.lower())
    return str(value).removesuffix(" 00:00:00")


def _number(value: float, shape: str) -> str:
    if not (digits := _DIGITS.fullmatch(shape)):
        return f"{value:.15g}" if isinstance(value, float) else str(value)
    decimals = len(digits["decimals"] or "")
    width = len(digits["whole"]) + (decimals and decimals + 1)
    shown = value * 100 if digits["percent"] else value
    return f"{shown:0{width}{',' if digits['grouped'] else ''}.{decimals}f}{digits['percent'] or ''}"


def _clock(value: time | timedelta, shape: str) -> str:
    if isinstance(value, time):
        value = timedelta(hours=value.hour, minutes=value.minute, seconds=value.second)
    minutes, second = divmod(round(value.total_seconds()), 60)
    hour, minute = divmod(minutes, 60)
    half = ""
    if "am/pm" in shape:
        hour, half = hour % 12 or 12, " AM" if hour < 12 else " PM"
    return f"{hour:0{2 if 'hh' in shape else 1}}:{minute:02}{f':{second:02}' if second else ''}{half}"


def write_workbook(rows: Sequence[Sequence[str]]) -> bytes:
    book = openpyxl.Workbook()
    sheet, wrapped = book.worksheets[0], Alignment(wrap_text=True, vertical="top")
    sheet.title, sheet.freeze_panes = "Tests", "A2"
    for row, texts in enumerate(rows, 1):
        for column, text in enumerate(texts, 1):
            if len(text.encode("utf-16-le")) > 2 * CELL_CHARACTERS:
                cause = f"Excel holds at most {CELL_CHARACTERS:,} characters in a cell; choose another format"
                raise FileRefused.at(f"row {row}, {rows[0][column - 1]}", cause)
            cell = sheet.cell(row, column, text or None)
            cell.number_format, cell.alignment = "@", wrapped
            if text:
                cell.data_type = "s"  # or `=SUM(A1)` would be a formula
            if row == 1:
                cell.font = Font(bold=True)
                longest = max(len(each[column - 1]) for each in rows)
                sheet.column_dimensions[cell.column_letter].width = min(60, longest + 4)
    book.save(content := io.BytesIO())
    return content.getvalue()
