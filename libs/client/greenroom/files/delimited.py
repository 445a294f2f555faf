"""CSV, with whichever delimiter makes its header readable."""

import csv
import io
import re
from collections.abc import Iterable, Mapping, Sequence

from greenroom.files.formats import FILE_BYTES
from greenroom.files.remarks import FileRefused, Remark
from greenroom.files.sheets import HEADER_WITHIN, MOST_CELLS, Sheet, header_of

_DELIMITERS = ",;\t|"
_DECLARATION = re.compile(r'"?sep=([^"\r\n])"?[,;\t]*(\r\n?|\n)', re.IGNORECASE)
# A spreadsheet would run these. Counting apostrophes in makes adding one reversible.
_FORMULA = re.compile(r"'*[=+\-@]")
_SAMPLE = 200_000

csv.field_size_limit(max(csv.field_size_limit(), FILE_BYTES))


def read_delimited(text: str, name: str, columns: Mapping[str, str]) -> Sheet:
    if declared := _DECLARATION.match(text):
        text, delimiter = text[declared.end() :], declared[1]
    else:
        delimiter = max(_DELIMITERS, key=lambda each: _fit(_sheet(text[:_SAMPLE], name, each)[0], columns))
    if text.count(delimiter) + max(text.count("\n"), text.count("\r")) > 5 * MOST_CELLS:
        raise FileRefused.at(name, "It has too many cells")
    sheet, problem = _sheet(text.removesuffix("\x1a"), name, delimiter)
    if problem:
        raise FileRefused([problem])
    return sheet


def _fit(sheet: Sheet, columns: Mapping[str, str]) -> tuple[bool, int]:
    header = header_of(sheet, columns)
    top = [sheet.rows[header]] if header else list(sheet.rows.values())[:HEADER_WITHIN]
    return header is not None, sum(len(cells) - 1 for cells in top)


def _sheet(text: str, name: str, delimiter: str) -> tuple[Sheet, Remark | None]:
    """The rows up to the first that is broken."""
    sheet, row = Sheet(name, {}, delimiter), 0
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        for row, cells in enumerate(reader, 1):
            if "".join(cells).strip():
                sheet.rows[row] = [cell[1:] if cell[:1] == "'" and _FORMULA.match(cell) else cell for cell in cells]
    except csv.Error:
        cause = 'A quoted cell does not end where it should. Close it with ", and write a " inside it as ""'
        return sheet, Remark(sheet.where(row + 1), cause)
    return sheet, None


def write_delimited(rows: Iterable[Sequence[str]]) -> bytes:
    text = io.StringIO(newline="")
    # With every cell quoted, a spreadsheet that splits at semicolons cannot find a formula inside one.
    writer = csv.writer(text, quoting=csv.QUOTE_ALL)
    writer.writerows([f"'{cell}" if _FORMULA.match(cell) else cell for cell in row] for row in rows)
    return text.getvalue().encode("utf-8-sig")  # without the mark, Excel garbles accents
