from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol


@dataclass(frozen=True, slots=True)
class Record:
    topic: str
    key: str
    value: bytes
    headers: Mapping[str, str]


RecordHandler = Callable[[Sequence[Record]], Awaitable[None]]


class Bus(Protocol):
    """Delivers each record at least once to each subscribed group, in order for one key."""

    def subscribe(self, topic: str, group: str, handler: RecordHandler) -> None:
        """Call before `start`. A batch is given to `handler` again and again until it returns."""

    async def start(self) -> None: ...

    async def publish(self, records: Sequence[Record]) -> None:
        """Returns once no crash can lose the records. If it raises, some may still arrive."""

    async def stop_consuming(self) -> None: ...

    async def close(self) -> None: ...
