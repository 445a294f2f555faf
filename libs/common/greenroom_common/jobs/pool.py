import asyncio
import logging
from collections import Counter
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from typing import Protocol

from pymongo.errors import PyMongoError

from greenroom_common import metrics
from greenroom_common.batching import Batcher
from greenroom_common.bus.port import Bus, Record
from greenroom_common.jobs.store import JobStore, Lease, LeaseLost, NewJob
from greenroom_common.retrying import repeating, until_done
from greenroom_common.settings import Settings
from greenroom_common.storage.mongo import Database, Row

log = logging.getLogger(__name__)

MOST_ATTEMPTS = 5
RECOVERY_SECONDS = 1.0


class HandedBack(Exception):
    """The process is shutting down, and another can go on from the last saved step."""


@dataclass(frozen=True, slots=True)
class Job:
    lease: Lease
    _pool: JobPool

    async def save(self, progress: bytes) -> None:
        await self._pool.store.save_progress(self.lease, progress)

    def hand_back_if_draining(self) -> None:
        """Call between steps, when everything so far has been saved."""
        if self._pool.draining:
            raise HandedBack


class Worker(Protocol):
    async def work(self, job: Job) -> Record:
        """Does the job, from `job.lease.progress` if there is any, and returns the reply to publish."""

    def abandon(self, lease: Lease) -> Record:
        """The reply for a job that has crashed its holder too often."""


class JobPool:
    def __init__(self, database: Database, name: str, bus: Bus, settings: Settings, worker: Worker) -> None:
        self.store = JobStore(database, name, settings.lease_seconds)
        self.draining = False
        self._labels = {"service": name.partition(".")[0]}
        self._bus = bus
        self._settings = settings
        self._worker = worker
        self._running: dict[asyncio.Task[None], Lease] = {}
        self._load: Counter[str] = Counter()
        self._backlog = False
        self._wake = asyncio.Event()
        self._replier: Batcher[Record, None] = Batcher(self._publish)
        self._closer: Batcher[Lease, None] = Batcher(self.store.mark_done)

    @asynccontextmanager
    async def running(self, *, alone: bool) -> AsyncIterator[None]:
        """`alone` says that no other process works on these jobs, so old leases need not be waited out."""
        await self.store.prepare()
        if alone:
            await self.store.end_all_leases()
        with metrics.JOBS_WAITING.read_from(self._count_waiting), metrics.JOBS_RUNNING.read_from(self._count_running):
            async with repeating(self._renew, self._settings.lease_seconds / 5):
                try:
                    async with repeating(self._claim, RECOVERY_SECONDS) as self._wake:
                        yield
                finally:
                    await self._drain()

    async def add(self, jobs: Sequence[NewJob]) -> None:
        starting: list[NewJob] = []
        waiting: list[NewJob] = []
        for job in jobs:
            if job.cap is None and self._room_for(job.organisation_id):
                starting.append(job)
                self._load[job.organisation_id] += 1
            else:
                waiting.append(job)
        try:
            leases = await self.store.add(starting, waiting)
        finally:
            self._load -= Counter(job.organisation_id for job in starting)
        self._start(leases)
        if waiting:
            self._backlog = True
            self._wake.set()

    async def drop(self, organisation_id: str, ids: Row) -> None:
        """Work on them stops now in this process, and in the others when they next renew."""
        await self.store.drop(organisation_id, ids)
        if self._load[organisation_id]:
            await self._renew()

    async def _count_waiting(self) -> list[metrics.Reading]:
        return [(await self.store.count_waiting(), self._labels)]

    async def _count_running(self) -> list[metrics.Reading]:
        return [(len(self._running), self._labels)]

    def _room_for(self, organisation_id: str) -> int:
        """An organisation may hold only as many slots as are left free, so a newcomer always finds one."""
        free = 0 if self.draining else self._settings.worker_capacity - self._load.total()
        return max(0, (free - self._load[organisation_id] + 1) // 2)

    async def _claim(self) -> None:
        organisations = await self.store.organisations_waiting()
        self._backlog = bool(organisations)
        for organisation_id in sorted(organisations, key=lambda each: self._load[each]):
            if room := self._room_for(organisation_id):
                self._start(await self.store.claim(organisation_id, room))

    async def _renew(self) -> None:
        if held := dict(self._running):
            lost = {(lease.job_id, lease.holder) for lease in await self.store.renew(list(held.values()))}
            for task, lease in held.items():
                if (lease.job_id, lease.holder) in lost:
                    task.cancel()

    def _start(self, leases: Sequence[Lease]) -> None:
        for lease in leases:
            task = asyncio.create_task(self._hold(lease))
            self._running[task] = lease
            self._load[lease.organisation_id] += 1
            task.add_done_callback(self._release)

    def _release(self, task: asyncio.Task[None]) -> None:
        organisation_id = self._running.pop(task).organisation_id
        self._load[organisation_id] -= 1
        if not self._load[organisation_id]:
            del self._load[organisation_id]
        if self._backlog:
            self._wake.set()

    async def _hold(self, lease: Lease) -> None:
        try:
            reply = lease.reply
            if reply is None:
                worn_out = lease.attempt > MOST_ATTEMPTS
                reply = self._worker.abandon(lease) if worn_out else await self._worker.work(Job(lease, self))
                # Saved before it is sent: after a crash, a successor sends this reply and makes no other.
                await self.store.save_reply(lease, reply)
            await self._replier.submit(reply)
            await self._closer.submit(lease)
        except LeaseLost:
            metrics.JOB_FAILURES.add(1, {"cause": "lease_lost"})
            log.warning("The lease on job %s has passed", lease.job_id)
        except Exception as error:
            crashed = not isinstance(error, HandedBack)
            if crashed:
                metrics.JOB_FAILURES.add(1, {"cause": "crashed"})
                log.exception("Job %s failed on attempt %d", lease.job_id, lease.attempt)
            with suppress(PyMongoError):  # then the lease runs out by itself
                await self.store.give_back(lease, crashed=crashed)

    async def _publish(self, replies: list[Record]) -> None:
        await until_done(lambda: self._bus.publish(replies), "publishing replies")

    async def _drain(self) -> None:
        self.draining = True
        if self._running:
            _, unfinished = await asyncio.wait(self._running, timeout=self._settings.drain_seconds)
            for task in unfinished:
                task.cancel()
            await asyncio.gather(*unfinished, return_exceptions=True)
