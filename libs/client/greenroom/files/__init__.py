"""Tests and conversations, to and from the files that people keep. It works on bytes, and does no I/O."""

from greenroom.files.formats import FILE_BYTES, FORMATS, Format, format_of
from greenroom.files.reading import ReadTests, read_tests
from greenroom.files.remarks import FileRefused, Remark
from greenroom.files.writing import write_tests

__all__ = [
    "FILE_BYTES",
    "FORMATS",
    "FileRefused",
    "Format",
    "ReadTests",
    "Remark",
    "format_of",
    "read_tests",
    "write_tests",
]
