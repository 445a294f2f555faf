import asyncio
from collections.abc import Awaitable, Callable, Sequence
from math import exp
from time import perf_counter

MOST_ITEMS = 1000
# A batch is full enough with what has lately arrived in this long. So a heavy load pays for few round trips,
# and under a light one the first of a burst do not wait for the last.
ENOUGH_SECONDS = 0.08
LONGEST_HOLD_SECONDS = 0.05
IDLE_TURN_SECONDS = 0.0001
FEWEST_ITEMS = 8


class Batcher[Item, Answer]:
    """Group commit: items gather while a flush is under way, and while the event loop has other work.

    There is no timer, so on an idle loop a lone item waits for nothing.
    """

    def __init__(self, flush: Callable[[list[Item]], Awaitable[Sequence[Answer] | None]]) -> None:
        self._flush = flush
        self._waiting: list[tuple[Item, asyncio.Future[Answer]]] = []
        self._flusher: asyncio.Task[None] | None = None
        self._recent_items = 0.0
        """Each fades over about a second, which makes this a rate."""
        self._counted_at = 0.0

    def submit(self, item: Item) -> asyncio.Future[Answer]:
        future: asyncio.Future[Answer] = asyncio.Future()
        self._waiting.append((item, future))
        if self._flusher is None or self._flusher.done():
            self._flusher = asyncio.create_task(self._drain())
        return future

    async def _drain(self) -> None:
        while self._waiting:
            await self._gather()
            batch, self._waiting = self._waiting[:MOST_ITEMS], self._waiting[MOST_ITEMS:]
            try:
                answers = await self._flush([item for item, _ in batch])
            except Exception as error:
                for _, future in batch:
                    if not future.done():
                        future.set_exception(error)
                continue
            for index, (_, future) in enumerate(batch):
                if not future.done():
                    future.set_result(None if answers is None else answers[index])  # type: ignore[arg-type]

    async def _gather(self) -> None:
        """Lets the loop turn until there is enough, or a turn finds nothing to do."""
        began = turned = perf_counter()
        self._recent_items *= exp(self._counted_at - began)
        enough = max(FEWEST_ITEMS, self._recent_items * ENOUGH_SECONDS)
        while len(self._waiting) < enough and turned - began < LONGEST_HOLD_SECONDS:
            await asyncio.sleep(0)
            before, turned = turned, perf_counter()
            if turned - before < IDLE_TURN_SECONDS:
                break
        self._recent_items += len(self._waiting)
        self._counted_at = began
