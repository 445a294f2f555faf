"""A stream lasts only as long as the credential that opened it."""

import asyncio
from collections.abc import AsyncIterable, AsyncIterator, Awaitable, Callable

from pymongo.errors import PyMongoError

from greenroom_common.api.problems import Problem

RECHECK_SECONDS = 2


async def while_allowed[Chunk](
    chunks: AsyncIterable[Chunk], check: Callable[[], Awaitable[None]]
) -> AsyncIterator[Chunk]:
    """Ends without a word: the caller reconnects, and is then told why."""
    loop, source = asyncio.get_running_loop(), aiter(chunks)
    due = loop.time() + RECHECK_SECONDS
    coming = asyncio.ensure_future(anext(source, None))
    try:
        while True:
            await asyncio.wait([coming], timeout=max(0, due - loop.time()))
            if loop.time() >= due:
                await check()
                due = loop.time() + RECHECK_SECONDS
            if coming.done():
                if (chunk := coming.result()) is None:
                    return
                yield chunk
                coming = asyncio.ensure_future(anext(source, None))
    except Problem, PyMongoError:
        return
    finally:
        coming.cancel()
