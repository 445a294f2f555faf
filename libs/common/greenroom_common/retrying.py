import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress

log = logging.getLogger(__name__)


LONGEST_PAUSE = 5.0


async def until_done[Done](step: Callable[[], Awaitable[Done]], doing: str) -> Done:
    """Repeats an idempotent step that has to happen, however long its dependency is away."""
    pause = 0.1
    while True:
        try:
            return await step()
        except Exception:
            log.exception("Failed while %s; trying again", doing)
        await asyncio.sleep(pause)
        pause = min(pause * 2, LONGEST_PAUSE)


@asynccontextmanager
async def repeating(step: Callable[[], Awaitable[None]], seconds: float) -> AsyncIterator[asyncio.Event]:
    """Runs `step` in the background: at once, then every `seconds`, or sooner when the event is set."""
    wake = asyncio.Event()

    async def loop() -> None:
        while True:
            wake.clear()
            await until_done(step, step.__qualname__)
            with suppress(TimeoutError):
                async with asyncio.timeout(seconds):
                    await wake.wait()

    task = asyncio.create_task(loop())
    try:
        yield wake
    finally:
        task.cancel()
        await asyncio.wait([task])
