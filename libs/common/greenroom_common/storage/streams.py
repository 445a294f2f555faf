"""Load, decide, append: the one way in which an event stream changes."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import reduce
from typing import Protocol
from weakref import WeakValueDictionary

from cachetools import LRUCache

from greenroom_common.storage.event_log import Append, AppendConflict, EventLog, LanePosition, StreamErased


class Folded(Protocol):
    @property
    def organisation_id(self) -> str: ...
    @property
    def closed(self) -> bool: ...
    @property
    def expires_at(self) -> datetime | None: ...


CACHED_CLOSED_STREAMS = 16
CACHED_STREAMS = 2000


@dataclass(frozen=True, slots=True)
class Commit[State: Folded, Event]:
    """One append, with the state that it led to."""

    stream: str
    version: int
    events: Sequence[Event]
    state: State


class Streams[State: Folded, Event]:
    def __init__(self, log: EventLog[Event], evolve: Callable[[State | None, Event], State]) -> None:
        self.log = log
        self._evolve = evolve
        self._latest: LRUCache[str, Commit[State, Event]] = LRUCache(CACHED_STREAMS)
        # Apart, so that runs that people are comparing cannot push out those that are being appended to.
        self._closed: LRUCache[str, Commit[State, Event]] = LRUCache(CACHED_CLOSED_STREAMS)
        self._locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    async def begin(self, stream: str, events: Sequence[Event], position: LanePosition | None) -> Commit[State, Event]:
        return await self._append(self._after(None, Append(stream, 1, events)), position)

    async def change(self, stream: str, decide: Callable[[State], Sequence[Event]]) -> Commit[State, Event] | None:
        """Appends what `decide` makes of the current state. None if that is nothing, or there is no stream."""
        async with self._locks.setdefault(stream, asyncio.Lock()):
            fresh = stream not in self._latest
            latest = await self.load(stream) if fresh else self._latest[stream]
            while latest:
                if events := decide(latest.state):
                    try:
                        return await self._append(self._after(latest, Append(stream, latest.version + 1, events)))
                    except AppendConflict:
                        pass
                elif fresh:
                    break
                # Without an append, nothing would show that the remembered state is out of date.
                latest, fresh = await self.load(stream), True
            return None

    async def load(self, stream: str) -> Commit[State, Event] | None:
        latest, closed = self._latest.get(stream), self._closed.get(stream)
        try:
            # Its last append is read again, since another replica may have erased it, or it may have expired.
            if closed and await self.log.read(stream, after=closed.version - 1):
                return closed
            appends = await self.log.read(stream, after=latest.version if latest else 0)
        except StreamErased:
            self._latest.pop(stream, None)
            self._closed.pop(stream, None)
            return None
        for append in appends:
            latest = self._after(latest, append)
        if latest:
            self._remember(latest)
        return latest

    async def history(self, stream: str) -> list[Commit[State, Event]]:
        commits: list[Commit[State, Event]] = []
        with suppress(StreamErased):
            for append in await self.log.read(stream):
                commits.append(self._after(commits[-1] if commits else None, append))
        return commits

    def _after(self, before: Commit[State, Event] | None, append: Append[Event]) -> Commit[State, Event]:
        first, *rest = append.events
        state = reduce(self._evolve, rest, self._evolve(before.state if before else None, first))
        return Commit(append.stream, append.version, append.events, state)

    async def _append(self, commit: Commit[State, Event], position: LanePosition | None = None) -> Commit[State, Event]:
        await self.log.append(
            Append(commit.stream, commit.version, commit.events),
            organisation_id=commit.state.organisation_id,
            closes=commit.state.closed,
            position=position,
            expires_at=commit.state.expires_at,
        )
        self._remember(commit)
        return commit

    def _remember(self, commit: Commit[State, Event]) -> None:
        if commit.state.closed:
            self._latest.pop(commit.stream, None)
            self._closed[commit.stream] = commit
        else:
            self._latest[commit.stream] = commit
