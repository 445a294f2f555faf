"""Stands in for a Kubernetes Service: a new connection goes to a replica that is ready, and stays with it."""

import asyncio
from collections.abc import Sequence
from contextlib import closing, suppress
from itertools import count

from benchmarks.chaos.replicas import Replica


async def balance(port: int, replicas: Sequence[Replica]) -> asyncio.Server:
    turns = count()

    async def connect(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with closing(writer), suppress(OSError, asyncio.CancelledError):
            if ready := [replica for replica in replicas if replica.ready]:
                replies, requests = await asyncio.open_connection("127.0.0.1", ready[next(turns) % len(ready)].port)
                await asyncio.gather(_copy(reader, requests), _copy(replies, writer))

    return await asyncio.start_server(connect, "127.0.0.1", port)


async def _copy(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    with closing(writer), suppress(OSError):
        while chunk := await reader.read(65536):
            writer.write(chunk)
            await writer.drain()
