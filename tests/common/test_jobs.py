import asyncio
from collections import Counter
from contextlib import asynccontextmanager

import pytest
from pymongo.errors import BulkWriteError

from greenroom_common.bus.memory import MemoryBus
from greenroom_common.bus.port import Record
from greenroom_common.jobs.pool import MOST_ATTEMPTS, JobPool
from greenroom_common.jobs.store import JobStore, LeaseLost, NewJob
from greenroom_common.settings import Settings
from greenroom_common.storage import mongo
from tests.common.waiting import until

LEASE = 600


def job(name="job", organisation="org"):
    return NewJob(name, organisation, b"command")


def reply(name, value):
    return Record("replies", name, value, {"case": name})


class Worker:
    """Notes each lease that it works under, runs `step`, and keeps the replies that were published."""

    def __init__(self, step=None):
        self.leases = []
        self.replies = []
        self._step = step

    async def work(self, held):
        self.leases.append(held.lease)
        if self._step:
            await self._step(held)
        return reply(held.lease.job_id, b"worked")

    def abandon(self, lease):
        return reply(lease.job_id, b"abandoned")

    async def receive(self, records):
        self.replies += records


@pytest.fixture
def store(database):
    """The jobs as another process sees them."""
    return JobStore(database, "jobs", LEASE)


@pytest.fixture
def working(database, monkeypatch):
    monkeypatch.setattr("greenroom_common.jobs.pool.RECOVERY_SECONDS", 0.02)

    @asynccontextmanager
    async def pool_of(worker, alone=False, **settings):
        bus = MemoryBus()
        bus.subscribe("replies", "test", worker.receive)
        await bus.start()
        pool = JobPool(
            database, "jobs", bus, Settings(**{"lease_seconds": LEASE, "drain_seconds": 5, **settings}), worker
        )
        async with pool.running(alone=alone):
            yield pool

    return pool_of


async def all_done(database):
    await until(lambda: _none_due(database))


async def _none_due(database):
    return await database.jobs.count_documents({"due": {"$exists": True}}) == 0


async def test_a_repeated_job_has_no_second_effect(working, database):
    gate = asyncio.Event()
    worker = Worker(lambda _: gate.wait())

    async with working(worker) as pool, working(worker) as replica:
        await asyncio.gather(pool.add([job(), job()]), replica.add([job()]))
        await pool.add([job()])
        gate.set()
        await all_done(database)
        await replica.add([job()])
        await all_done(database)

    assert (len(worker.leases), worker.replies) == (1, [reply("job", b"worked")])


async def test_a_job_whose_write_timed_out_and_was_repeated_still_starts_at_once(store, monkeypatch):
    async def twice(operation):
        await operation()
        return await operation()

    monkeypatch.setattr(mongo, "through_outages", twice)

    assert [(lease.job_id, lease.attempt) for lease in await store.add([job()], [])] == [("job", 1)]


async def test_jobs_stored_by_a_batch_that_failed_do_not_sit_out_a_lease(store, database):
    await database.create_collection("jobs", validator={"_id": {"$ne": "refused"}})

    with pytest.raises(BulkWriteError):
        await store.add([job("refused"), job("stored")], [])

    assert [(lease.job_id, lease.attempt) for lease in await store.claim("org", 2)] == [("stored", 1)]


async def test_simultaneous_claims_give_each_job_one_holder(store):
    await store.add([], [job(f"job-{n}") for n in range(30)])

    claims = await asyncio.gather(*(store.claim("org", 30) for _ in range(4)))

    assert Counter(lease.job_id for claim in claims for lease in claim) == {f"job-{n}": 1 for n in range(30)}


async def test_a_renewed_lease_keeps_the_job_from_others(store, let_pass):
    leases = await store.add([job()], [])
    for _ in range(3):
        let_pass(LEASE / 2)
        assert await store.renew(leases) == []
        assert await store.claim("org", 1) == []


async def test_a_holder_whose_lease_has_passed_cannot_write(store, let_pass):
    [stale] = await store.add([job()], [])
    let_pass(LEASE)

    with pytest.raises(LeaseLost):
        await store.save_progress(stale, b"before a successor came")
    [successor] = await store.claim("org", 1)
    refused, saved = await asyncio.gather(
        store.save_reply(stale, reply("job", b"stale")), store.save_progress(successor, b"own"), return_exceptions=True
    )
    await store.give_back(stale, crashed=False)

    assert (successor.progress, type(refused), saved) == (None, LeaseLost, None)
    assert await store.claim("org", 1) == []
    let_pass(LEASE)
    assert [(lease.progress, lease.reply) for lease in await store.claim("org", 1)] == [(b"own", None)]


async def test_a_lease_is_lost_even_to_a_successor_in_the_same_process(store, let_pass):
    [stale] = await store.add([job()], [])
    let_pass(LEASE)
    [successor] = await store.claim("org", 1)

    assert await store.renew([stale, successor]) == [stale]


async def test_work_is_cancelled_once_its_lease_has_passed(working, database, let_pass):
    cancelled = []

    async def hangs_at_first(held):
        if held.lease.attempt == 1:
            try:
                await asyncio.Event().wait()
            finally:
                cancelled.append(held.lease.job_id)

    worker = Worker(hangs_at_first)
    async with working(worker, lease_seconds=2) as pool:
        await pool.add([job()])
        await until(lambda: worker.leases)
        let_pass(LEASE)
        assert await until(lambda: cancelled) == ["job"]
        await all_done(database)

    assert {each.value for each in worker.replies} == {b"worked"}


async def test_a_successor_resumes_from_the_saved_progress(working, store, database, let_pass):
    [crashed] = await store.add([job()], [])
    await store.save_progress(crashed, b"two steps")
    let_pass(LEASE)

    async with working(worker := Worker()):
        await all_done(database)

    assert [(lease.command, lease.progress, lease.attempt) for lease in worker.leases] == [
        (b"command", b"two steps", 2)
    ]


async def test_a_saved_reply_is_sent_and_not_computed_again(working, store, database, let_pass):
    [crashed] = await store.add([job()], [])
    await store.save_reply(crashed, reply("job", b"saved"))
    let_pass(LEASE)

    async with working(worker := Worker()):
        await all_done(database)

    assert (worker.leases, worker.replies) == ([], [reply("job", b"saved")])


async def test_the_only_process_does_not_wait_out_the_leases_of_its_last_life(working, store, database):
    await store.add([job()], [])

    async with working(worker := Worker(), alone=True):
        await all_done(database)

    assert worker.replies == [reply("job", b"worked")]


async def test_a_job_that_keeps_crashing_its_holder_is_abandoned(working, let_pass):
    async def crashes(_):
        let_pass(1)
        raise ZeroDivisionError

    def replied():
        let_pass(0.2)
        return worker.replies

    async with working(worker := Worker(crashes)) as pool:
        await pool.add([job()])
        await until(replied)

    assert [lease.attempt for lease in worker.leases] == list(range(1, MOST_ATTEMPTS + 1))
    assert worker.replies == [reply("job", b"abandoned")]


async def test_a_waiting_job_has_no_lease_to_lose(working, store, database, let_pass):
    await store.add([], [job()])
    let_pass(LEASE * (MOST_ATTEMPTS + 1))

    async with working(worker := Worker()):
        await all_done(database)

    assert ([lease.attempt for lease in worker.leases], worker.replies) == ([1], [reply("job", b"worked")])


async def test_a_job_handed_back_at_shutdown_keeps_its_progress_and_its_attempt(working, store):
    async def steps_until_shutdown(held):
        await held.save(b"one step")
        await until(held.hand_back_if_draining)

    async with working(worker := Worker(steps_until_shutdown)) as pool:
        await pool.add([job()])

    assert worker.replies == []
    assert [(lease.progress, lease.attempt) for lease in await store.claim("org", 1)] == [(b"one step", 1)]


async def test_one_organisation_cannot_take_all_slots(working, store, database):
    gate = asyncio.Event()

    async def slow_if_busy(held):
        if held.lease.organisation_id == "busy":
            await gate.wait()

    async with working(worker := Worker(slow_if_busy), worker_capacity=4) as pool:
        await pool.add([job(f"busy-{n}", "busy") for n in range(10)])
        await store.add([], [job("found", "quiet")])
        await pool.add([job("handed", "quiet")])

        await until(lambda: len(worker.replies) == 2)
        assert Counter(lease.organisation_id for lease in worker.leases) == {"busy": 2, "quiet": 2}
        gate.set()
        await all_done(database)

    assert (len(worker.replies), {lease.attempt for lease in worker.leases}) == (12, {1})
