"""The log, its streams and its outbox, with a stream whose state is the list of its events."""

import asyncio
from dataclasses import dataclass

import pytest
from pydantic import TypeAdapter

from greenroom_common.storage.event_log import Append, AppendConflict, EventLog, LanePosition
from greenroom_common.storage.outbox import NEGLECTED, NEVER_BEGUN, Outbox
from greenroom_common.storage.streams import Streams
from tests.common.waiting import until


@dataclass(frozen=True)
class Story:
    words: tuple
    organisation_id = "org"
    expires_at = None

    @property
    def closed(self):
        return "end" in self.words


def evolve(story, word):
    return Story((*story.words, word) if story else (word,))


class Replica:
    """One process's view of the log, with a follower that notes the versions it is given."""

    def __init__(self, database):
        self.log = EventLog(database, "log", TypeAdapter(list[str]))
        self.streams = Streams(self.log, evolve)
        self.outbox = Outbox(database, "outbox", self.streams, {"follower": self._follow})
        self.followed = []
        self.failures = 0

    async def _follow(self, commits):
        if self.failures:
            self.failures -= 1
            raise ConnectionError
        self.followed += (commit.version for commit in commits)

    async def begin(self, stream="story", position=None):
        await self.outbox.expect(stream, "org")
        return await self.streams.begin(stream, ["once"], position)

    async def add(self, word):
        return await self.streams.change("story", lambda _: [word])

    async def has_followed(self, version):
        await until(lambda: version in self.followed)
        return self.followed


@pytest.fixture
async def one(database):
    replica = Replica(database)
    await replica.log.prepare()
    yield replica
    await replica.outbox.close()


@pytest.fixture
async def other(database):
    replica = Replica(database)
    yield replica
    await replica.outbox.close()


async def test_a_version_is_written_once(one):
    await one.begin()

    with pytest.raises(AppendConflict):
        await one.log.append(Append("story", 1, ["twice"]), organisation_id="org", closes=False)

    assert await one.log.read("story") == [Append("story", 1, ["once"])]


async def test_a_stream_is_read_in_order_and_apart_from_those_with_similar_names(one):
    for stream in "story", "story0", "story-2":
        await one.begin(stream)
    for n in range(11):
        await one.add(str(n))

    assert [append.version for append in await one.log.read("story", after=8)] == [9, 10, 11, 12]
    assert (await one.log.head("story")).version == 12
    assert await one.log.head("stor") is None


async def test_only_one_stream_gets_each_turn_in_a_lane(one):
    await one.begin("first", LanePosition("lane", 1))

    with pytest.raises(AppendConflict):
        await one.begin("rival", LanePosition("lane", 1))
    await one.begin("second", LanePosition("lane", 2))
    await one.begin("elsewhere", LanePosition("other lane", 1))

    assert await one.log.latest_in("lane") == ("second", 2)
    assert {stream async for stream in one.log.streams()} == {"first", "second", "elsewhere"}


async def test_two_replicas_that_change_one_stream_each_decide_on_its_latest_state(one, other):
    await one.begin()

    def count(story):
        return [str(len(story.words))]

    await asyncio.gather(*(replica.streams.change("story", count) for replica in [one, other] * 10))

    for replica in one, other:
        assert (await replica.streams.load("story")).state.words == ("once", *map(str, range(1, 21)))


async def test_a_stale_cache_does_not_hide_what_there_is_to_decide(one, other):
    await one.begin()
    await other.add("question")

    commit = await one.streams.change("story", lambda story: ["answer"] if "question" in story.words else [])

    assert (commit.version, commit.state.words) == (3, ("once", "question", "answer"))


async def test_a_stale_cache_does_not_repeat_a_decision(one, other):
    await one.begin()
    await other.add("end")

    assert await one.streams.change("story", lambda story: [] if story.closed else ["end"]) is None
    assert (await one.log.head("story")).version == 2


async def test_changing_an_unknown_stream_does_not_begin_it(one):
    assert (await one.add("word"), await one.log.head("story")) == (None, None)


async def test_commits_that_were_never_offered_are_recovered_in_order_once_neglected(one, other, let_pass):
    await one.begin()
    await one.add("upon")
    await one.add("a time")

    let_pass(NEGLECTED.total_seconds())

    assert await other.outbox.recover() == ["story"]
    assert await other.has_followed(3) == [1, 2, 3]


async def test_recovery_goes_on_from_the_marked_position_and_forgets_a_settled_stream(one, other, database):
    one.outbox.offer(await one.begin())
    await until(lambda: database.outbox.find_one({"follower": 1}))
    await one.add("end")

    assert await other.outbox.recover(at_once=True) == []
    await until(lambda: database.outbox.find_one({"follower": 2}))
    await other.outbox.recover(at_once=True)

    assert other.followed == [2]
    assert await database.outbox.count_documents({}) == 0


async def test_an_offer_brings_along_the_commits_before_it(one, other):
    one.outbox.offer(await one.begin())
    await one.has_followed(1)
    await other.add("never offered")

    one.outbox.offer(await one.add("end"))

    assert await one.has_followed(3) == [1, 2, 3]


async def test_a_follower_that_fails_misses_nothing(one):
    one.failures = 2
    one.outbox.offer(await one.begin())
    one.outbox.offer(await one.add("end"))

    assert await one.has_followed(2) == [1, 2]


async def test_catching_up_includes_what_another_replica_committed(one, other):
    own = await one.begin()
    await other.add("end")

    one.outbox.offer(own)
    await one.outbox.caught_up("follower", "story")

    assert one.followed == [1, 2]


async def test_a_stream_that_never_began_is_forgotten_unless_it_is_expected_again(one, database, let_pass):
    await one.outbox.expect("given up", "org")
    await one.outbox.expect("retried", "org")
    let_pass(NEVER_BEGUN.total_seconds() + 1)

    await one.outbox.expect("retried", "org")
    await one.outbox.recover(at_once=True)

    assert await database.outbox.distinct("_id") == ["retried"]


async def test_a_closed_stream_that_is_remembered_is_gone_once_another_replica_erases_it(one, database):
    await one.begin()
    closed = await one.add("end")
    assert await one.streams.load("story") is closed

    await Replica(database).log.erase("story")

    assert await one.streams.load("story") is None
