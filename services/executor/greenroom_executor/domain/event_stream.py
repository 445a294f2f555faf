"""Server-sent events, read so that a stream that broke off can be told from one that ended."""

import re
from dataclasses import dataclass

_LINE_END = re.compile(rb"\r\n|\n|\r(?!\Z)")


@dataclass(frozen=True, slots=True)
class StreamEvent:
    name: str
    data: str


class EventStream:
    """Bytes are cut at line ends before they are decoded, so a split inside a character does no harm."""

    def __init__(self) -> None:
        self._rest = b""
        self._name = ""
        self._data: list[str] = []

    @property
    def inside_an_event(self) -> bool:
        return bool(self._rest.strip() or self._data)

    def feed(self, chunk: bytes) -> list[StreamEvent]:
        *lines, self._rest = _LINE_END.split(self._rest + chunk)
        events = []
        for line in lines:
            field, _, value = line.decode("utf-8-sig", errors="replace").partition(":")
            if not line:
                if self._data or self._name:
                    events.append(StreamEvent(self._name, "\n".join(self._data)))
                self._name, self._data = "", []
            elif field == "data":
                self._data.append(value.removeprefix(" "))
            elif field == "event":
                self._name = value.strip()
        return events
