import asyncio
from collections import defaultdict
from collections.abc import Sequence
from functools import partial

from greenroom_common.bus.port import Backlog, Record, RecordHandler
from greenroom_common.retrying import until_done


class MemoryBus:
    """Calls the subscribers directly. It holds no queue, so a crash has nothing to lose."""

    def __init__(self) -> None:
        self._groups: defaultdict[str, dict[str, RecordHandler]] = defaultdict(dict)
        self._started = asyncio.Event()

    def subscribe(self, topic: str, group: str, handler: RecordHandler) -> None:
        self._groups[topic][group] = handler

    async def start(self) -> None:
        self._started.set()

    async def publish(self, records: Sequence[Record]) -> None:
        # A service that recovers work as it starts must not publish before the others have subscribed.
        await self._started.wait()
        by_topic: defaultdict[str, list[Record]] = defaultdict(list)
        for record in records:
            by_topic[record.topic].append(record)
        await asyncio.gather(
            *(
                until_done(partial(handler, batch), f"handling {topic}")
                for topic, batch in by_topic.items()
                for handler in self._groups[topic].values()
            )
        )

    async def backlogs(self) -> list[Backlog] | None:
        return []

    async def stop_consuming(self) -> None:
        """Subscribers stay attached: with no queue, what they refused would be lost."""

    async def close(self) -> None:
        self._started.clear()
