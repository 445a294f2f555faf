"""The log is the outbox: what is committed reaches each follower, in order, at least once.

Every unsettled stream has a row that marks how far each follower has got. Commits are handed over in
memory; the marks matter only after a crash, so they are written lazily and repeats may rewind.
"""

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import timedelta

from greenroom_common import clock
from greenroom_common.retrying import until_done
from greenroom_common.storage import mongo
from greenroom_common.storage.mongo import Database
from greenroom_common.storage.streams import Commit, Folded, Streams

type Follower[State: Folded, Event] = Callable[[Sequence[Commit[State, Event]]], Awaitable[None]]

MARK_SECONDS = 1.0
# Long enough for a replica that is alive to have marked its progress.
NEGLECTED = timedelta(seconds=4)
NEVER_BEGUN = timedelta(minutes=10)


@dataclass
class _Feed[State: Folded, Event]:
    offered: list[Commit[State, Event]] = field(default_factory=list)
    waiting: list[asyncio.Future[None]] = field(default_factory=list)
    wake: asyncio.Event = field(default_factory=asyncio.Event)
    must_read_log: bool = False


class Outbox[State: Folded, Event]:
    def __init__(
        self,
        database: Database,
        name: str,
        streams: Streams[State, Event],
        followers: Mapping[str, Follower[State, Event]],
    ) -> None:
        self._marks = database[name]
        self._streams = streams
        self._followers = dict(followers)
        self._feeds: dict[tuple[str, str], _Feed[State, Event]] = {}
        self._tasks: set[asyncio.Task[None]] = set()

    async def prepare(self) -> None:
        await self._marks.create_index("organisation_id")

    def add_follower(self, name: str, follower: Follower[State, Event]) -> None:
        """Call before the first commit is offered or recovered."""
        self._followers[name] = follower

    async def expect(self, stream: str, organisation_id: str) -> None:
        """Call before a stream's first append, so that no crash leaves a stream that nobody follows."""
        # The time is renewed, or the row of an earlier attempt could be dropped just as this one begins.
        change = {"$set": {"organisation_id": organisation_id}, "$max": {"at": clock.now()}}
        await mongo.through_outages(lambda: self._marks.update_one({"_id": stream}, change, upsert=True))

    def offer(self, commit: Commit[State, Event]) -> None:
        for name in self._followers:
            self._feed(name, commit.stream).offered.append(commit)

    async def caught_up(self, follower: str, stream: str, *, only_offered: bool = False) -> None:
        """Returns once this follower has had everything that was committed, or else offered here, before the call."""
        future, feed = asyncio.get_running_loop().create_future(), self._feed(follower, stream)
        feed.waiting.append(future)
        # Only the log has other replicas' commits.
        feed.must_read_log |= not only_offered
        await future

    async def recover(self, *, at_once: bool = False) -> list[str]:
        """Takes over streams whose followers have fallen silent. Returns the quiet ones that are still open."""
        now = clock.now()
        silent_since = now if at_once else now - NEGLECTED
        still_open = []
        for marks in await self._marks.find({"at": {"$lte": silent_since}}).to_list():
            stream = marks["_id"]
            head = await self._streams.log.head(stream)
            if head is None:
                await self._marks.delete_one({"_id": stream, "at": {"$lt": now - NEVER_BEGUN}})
                continue
            behind = [name for name in self._followers if marks.get(name, 0) < head.version]
            if head.at <= silent_since:
                for name in behind:
                    self._feed(name, stream)
            if not head.closed:
                still_open.append(stream)
            elif not behind:
                await self._marks.delete_one({"_id": stream})
        return still_open

    async def unsettled(self, organisation_id: str) -> list[str]:
        return await self._marks.distinct("_id", {"organisation_id": organisation_id})

    async def forget(self, stream: str) -> None:
        await self._marks.delete_one({"_id": stream})

    async def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    def _feed(self, name: str, stream: str) -> _Feed[State, Event]:
        if (name, stream) not in self._feeds:
            self._feeds[name, stream] = _Feed()
            task = asyncio.create_task(until_done(lambda: self._follow(name, stream), f"following {stream}"))
            self._tasks.add(task)
            task.add_done_callback(self._tasks.discard)
        feed = self._feeds[name, stream]
        feed.wake.set()
        return feed

    async def _follow(self, name: str, stream: str) -> None:
        feed, loop = self._feeds[name, stream], asyncio.get_running_loop()
        feed.wake.set()
        position = marked = 0
        marked_at = loop.time()
        while feed.wake.is_set():
            feed.wake.clear()
            offered, feed.offered = feed.offered, []
            waiting = len(feed.waiting)
            commits = await self._due(name, stream, position, [] if feed.must_read_log else offered)
            if commits:
                await self._followers[name](commits)
                position = commits[-1].version
            for future in feed.waiting[:waiting]:
                if not future.done():
                    future.set_result(None)
            del feed.waiting[:waiting]
            feed.must_read_log &= bool(feed.waiting)
            if not (commits and commits[-1].state.closed):
                with suppress(TimeoutError):
                    async with asyncio.timeout(MARK_SECONDS):
                        await feed.wake.wait()
            if position > marked and (not feed.wake.is_set() or loop.time() > marked_at + MARK_SECONDS):
                await self._marks.update_one({"_id": stream}, {"$max": {name: position, "at": clock.now()}})
                marked, marked_at = position, loop.time()
        del self._feeds[name, stream]

    async def _due(
        self, name: str, stream: str, position: int, offered: list[Commit[State, Event]]
    ) -> list[Commit[State, Event]]:
        if _continues(position, offered):
            return offered
        marks = await self._marks.find_one({"_id": stream})
        if marks is None:
            return []
        position = max(position, marks.get(name, 0))
        unseen = [commit for commit in offered if commit.version > position]
        if _continues(position, unseen):
            return unseen
        head = await self._streams.log.head(stream)
        return (await self._streams.history(stream))[position:] if head and head.version > position else []


def _continues[State: Folded, Event](position: int, commits: Sequence[Commit[State, Event]]) -> bool:
    return bool(commits) and all(commit.version == n for n, commit in enumerate(commits, position + 1))
