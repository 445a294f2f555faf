from collections.abc import Sequence
from typing import NamedTuple, Self

MOST_PROBLEMS = 1000


class Remark(NamedTuple):
    """A problem, or something that was not carried over."""

    place: str
    """The file's name, and the line or row and the field where they are known."""
    message: str
    code: str | None = None
    """For a program that has its own words for it. `no-header`: no row names the columns that a test needs."""

    def __str__(self) -> str:
        return f"{self.place}: {self.message}"


class FileRefused(Exception):
    def __init__(self, problems: Sequence[Remark]) -> None:
        self.problems = list(problems[:MOST_PROBLEMS])
        more = ["There are more problems than these."] if len(problems) > MOST_PROBLEMS else []
        super().__init__("\n".join([*map(str, self.problems), *more]))

    @classmethod
    def at(cls, place: str, message: str) -> Self:
        return cls([Remark(place, message)])
