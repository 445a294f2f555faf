from collections import defaultdict
from collections.abc import Iterable

from greenroom_common.api.problems import Invalid


class Form:
    """What was typed. A field that is missing reads as empty."""

    def __init__(self, fields: Iterable[tuple[str, str]] = ()) -> None:
        self._values = defaultdict[str, list[str]](list)
        for name, value in fields:
            # Browsers send every line break as CRLF, which would change a text that was only saved again.
            self._values[name].append(value.replace("\r\n", "\n"))

    def __getitem__(self, name: str) -> str:
        return next(iter(self.all(name)), "")

    def all(self, name: str) -> list[str]:
        return self._values.get(name, [])

    def optional(self, name: str) -> str | None:
        return self[name].strip() or None

    def number(self, name: str) -> int:
        if not (self[name].isdecimal() and len(self[name]) < 10):
            raise Invalid.field(name, "Must be a whole number")
        return int(self[name])


def listed(text: str) -> list[str]:
    return [each.strip() for each in text.split(",") if each.strip()]
