import asyncio
import inspect

from tests.support import PATIENCE


async def until(condition):
    """`eventually` for a test that shares its event loop with the code under test. The condition may be async."""
    async with asyncio.timeout(PATIENCE):
        while True:
            value = condition()
            if value := await value if inspect.isawaitable(value) else value:
                return value
            await asyncio.sleep(0.005)
