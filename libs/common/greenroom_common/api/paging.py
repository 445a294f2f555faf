import base64
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Annotated

from pydantic import AwareDatetime, ConfigDict, Field, TypeAdapter
from pydantic_core import to_json

from greenroom_common.api.base import Shape
from greenroom_common.api.problems import Invalid

MOST_ITEMS = 500
PAGE_BYTES = 8_000_000
Ordinal = Annotated[int, Field(ge=0, lt=2**62)]


class Page[Item](Shape):
    # pydantic would search the whole call stack for the source of each `Page[...]`, at 15 ms a time.
    model_config = ConfigDict(use_attribute_docstrings=False)

    items: list[Item]
    next_cursor: str | None = Field(None, description="Send it as `cursor` for the next page. Null on the last page.")


class Paging(Shape):
    limit: Annotated[int, Field(ge=1, le=MOST_ITEMS)] = 50
    cursor: Annotated[str, Field(max_length=1000)] | None = None

    def position[Position](self, reader: TypeAdapter[Position]) -> Position | None:
        if self.cursor is None:
            return None
        try:
            return reader.validate_json(base64.urlsafe_b64decode(self.cursor + "=="))
        except ValueError:
            raise Invalid.field("cursor", "Not a cursor that this list gave out") from None

    def cut[Item](
        self,
        rows: Sequence[Item],
        position: Callable[[Item], object],
        size: Callable[[Item], int] = lambda _: 0,
    ) -> tuple[list[Item], str | None]:
        """The rows that fit this page and the next cursor. `rows` holds one extra if more follow."""
        kept = next(in_portions(rows[: self.limit], size), [])
        if len(kept) == len(rows):
            return kept, None
        return kept, base64.urlsafe_b64encode(to_json(position(kept[-1]))).decode().rstrip("=")


BY_NUMBER: TypeAdapter[int] = TypeAdapter(Ordinal)
BY_NAME = TypeAdapter(str)
BY_TIME = TypeAdapter(tuple[AwareDatetime, str])


def in_portions[Item](items: Iterable[Item], size: Callable[[Item], int]) -> Iterator[list[Item]]:
    """Groups items so that the texts of one group fit in memory comfortably."""
    portion: list[Item] = []
    total = 0
    for item in items:
        if portion and total + size(item) > PAGE_BYTES:
            yield portion
            portion, total = [], 0
        portion.append(item)
        total += size(item)
    if portion:
        yield portion
