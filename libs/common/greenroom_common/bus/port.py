from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol


@dataclass(frozen=True, slots=True)
class Record:
    topic: str
    key: str
    value: bytes
    headers: Mapping[str, str]


@dataclass(frozen=True, slots=True)
class Backlog:
    """What waits for one group on one partition."""

    group: str
    partition: int
    position: int
    waiting: int
    ours: bool
    """Whether it is for this process to move it on."""


type RecordHandler = Callable[[Sequence[Record]], Awaitable[None]]


class Bus(Protocol):
    """Delivers each record at least once to each subscribed group, in order for one key."""

    def subscribe(self, topic: str, group: str, handler: RecordHandler) -> None:
        """Call before `start`. A batch is given to `handler` again and again until it returns."""

    async def start(self) -> None:
        """If the broker is away it returns all the same, and joins later."""

    async def publish(self, records: Sequence[Record]) -> None:
        """Returns once no crash can lose the records. If it raises, some may still arrive."""

    async def backlogs(self) -> list[Backlog] | None:
        """For the subscribed groups. None if the broker does not answer."""

    async def stop_consuming(self) -> None: ...

    async def close(self) -> None: ...
