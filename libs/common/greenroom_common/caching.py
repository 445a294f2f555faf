import asyncio
from collections.abc import Callable, Coroutine, Hashable
from typing import Any

from cachetools import LRUCache


class Once[Key: Hashable, Value]:
    """Computes an immutable value once, however many ask at the same time. Failures are not kept."""

    def __init__(self, most: int) -> None:
        self._tasks: LRUCache[Key, asyncio.Task[Value]] = LRUCache(most)

    async def get(self, key: Key, compute: Callable[[], Coroutine[Any, Any, Value]]) -> Value:
        task = self._tasks.get(key)
        if task is None or (task.done() and (task.cancelled() or task.exception())):
            task = self._tasks[key] = asyncio.create_task(compute())
        # Shielded: one caller's deadline must not fail the others.
        return task.result() if task.done() else await asyncio.shield(task)
