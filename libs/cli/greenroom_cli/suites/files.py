"""Brings files from the disk to their readers, and the readers' notes to the user."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from greenroom.files import FILE_BYTES, FileRefused, Remark, read_tests
from greenroom_cli.errors import UsageError
from greenroom_cli.terminal import say
from greenroom_common.api.tests import TestDefinition


def content_of(path: Path, most: int = FILE_BYTES) -> bytes:
    """At most one byte more than the reader accepts."""
    try:
        with path.open("rb") as file:
            return file.read(most + 1)
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}") from None


@contextmanager
def refusing() -> Iterator[None]:
    try:
        yield
    except FileRefused as refusal:
        raise UsageError(str(refusal)) from None


def tell(notes: Sequence[Remark]) -> None:
    for note in notes:
        say(str(note))


def tests_in(
    path: Path, columns: Mapping[str, str] | None = None, content: bytes | None = None
) -> list[TestDefinition]:
    def beside(name: str) -> bytes:
        with (path.parent / name).open("rb") as file:
            if len(found := file.read(FILE_BYTES + 1)) > FILE_BYTES:
                raise OSError(f"it has more than {FILE_BYTES:,} bytes")
        return found

    with refusing():
        tests, notes = read_tests(content_of(path) if content is None else content, str(path), columns, beside)
    tell(notes)
    return tests
