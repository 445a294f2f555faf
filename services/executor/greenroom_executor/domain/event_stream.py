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
        self._rest = bytearray()
        self._name = ""
        self._data: list[str] = []

    def feed(self, chunk: bytes) -> list[StreamEvent]:
        self._rest += chunk
        # Only what is new is searched, or one long line would be searched again for each of its chunks.
        if not _LINE_END.search(self._rest, max(0, len(self._rest) - len(chunk) - 1)):
            return []
        *lines, self._rest[:] = _LINE_END.split(bytes(self._rest))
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

    def unfinished(self) -> StreamEvent | None:
        """The event that the stream ended in, before its closing blank line."""
        cut_line = StreamEvent("", "") if self._rest.strip() else None
        return next(iter(self.feed(b"\n\n")), cut_line)
