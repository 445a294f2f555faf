import asyncio

from greenroom_common.jobs.store import JobStore, NewJob
from tests.common.test_jobs import LEASE, Worker, working
from tests.common.waiting import until

__all__ = ["working"]


def capped(names, cap=3, organisation="org"):
    return [NewJob(f"{organisation}-{name}", organisation, b"command", cap) for name in names]


async def test_two_pools_together_fill_the_cap_and_never_pass_it(working):
    in_hand, peak, release = set(), 0, asyncio.Semaphore(0)

    async def step(held):
        nonlocal peak
        in_hand.add(held.lease.job_id)
        peak = max(peak, len(in_hand))
        await release.acquire()
        in_hand.remove(held.lease.job_id)

    worker = Worker(step)
    async with working(worker) as one, working(worker) as other:
        await asyncio.gather(one.add(capped(range(10))), other.add(capped(range(10, 20))))
        for done in range(20):
            await until(lambda done=done: len(worker.leases) == min(done + 3, 20))
            release.release()
        await until(lambda: len(worker.replies) == 20)

    assert peak == 3


async def test_a_dead_holders_slot_passes_to_its_successor_ahead_of_the_queue(database, let_pass):
    store = JobStore(database, "jobs", LEASE)
    await store.prepare()
    await store.add([], [*capped(range(5), cap=1), *capped(range(1), cap=1, organisation="other")])
    [held] = await store.claim("org", 5)
    assert (await store.claim("org", 5), len(await store.claim("other", 5))) == ([], 1)

    let_pass(LEASE + 1)

    assert [(lease.job_id, lease.attempt) for lease in await store.claim("org", 1)] == [(held.job_id, 2)]
