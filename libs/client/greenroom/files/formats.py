from pathlib import PurePath
from typing import Literal, get_args

from greenroom.files.remarks import FileRefused

Format = Literal["yaml", "json", "jsonl", "csv", "xlsx"]
FORMATS: tuple[Format, ...] = get_args(Format)
TABLES: tuple[Format, ...] = ("csv", "xlsx")
FILE_BYTES = 64 * 2**20
MOST_TESTS = 20_000

_EXTENSIONS: dict[str, Format] = {
    **{name: name for name in FORMATS},
    "yml": "yaml",
    "ndjson": "jsonl",
    "tsv": "csv",
    "txt": "csv",
    "xlsm": "xlsx",
}


def format_of(name: str) -> Format | None:
    return _EXTENSIONS.get(PurePath(name).suffix.lower().removeprefix("."))


def format_to_read(content: bytes, name: str) -> Format:
    require_size(content, name, FILE_BYTES)
    if content.startswith(b"PK\x03\x04"):
        return "xlsx"
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        raise FileRefused.at(name, "This is an old .xls workbook, or has a password; save it as plain .xlsx or CSV")
    return format_of(name) or "yaml"


def require_size(content: bytes, name: str, most: int) -> None:
    if len(content) > most:
        raise FileRefused.at(name, f"a file may have at most {most:,} bytes")
