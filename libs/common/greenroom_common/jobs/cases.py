"""What the executor and the judge have in common: a topic of case commands, worked on as leased jobs."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Protocol

from opentelemetry.trace import SpanKind
from pydantic import BaseModel

from greenroom_common import telemetry
from greenroom_common.bus.consuming import consume
from greenroom_common.bus.port import Record
from greenroom_common.bus.topics import CASE_REPLIES, Topic
from greenroom_common.infrastructure import Infrastructure
from greenroom_common.jobs.erasing import Eraser
from greenroom_common.jobs.pool import Job, JobPool
from greenroom_common.jobs.stops import Stops
from greenroom_common.jobs.store import Lease, NewJob
from greenroom_common.messages.cases import CaseCommand, CaseMessage, CaseReply, StopCases
from greenroom_common.messages.erasures import SomeCases, WholeRun
from greenroom_common.meter.tab import Tab
from greenroom_common.storage import mongo
from greenroom_common.storage.documents import DocumentMissing, DocumentStore, encode


class CaseJob[Command: CaseCommand]:
    """One attempt at one case."""

    def __init__(self, command: Command, job: Job, stops: Stops, tab: Tab, documents: DocumentStore) -> None:
        self.command = command
        self.job = job
        self.stops = stops
        self.tab = tab
        self._documents = documents

    async def store(self, name: str, document: BaseModel) -> tuple[str, int]:
        """Returns the reference and size."""
        command, body = self.command, encode(document)
        ref = self.job.lease.ref(command.case_id, name)
        await self._documents.put(command.organisation_id, {ref: body}, command.expires_at)
        return ref, len(body)


class CaseWorker[Command: CaseCommand](Protocol):
    async def work(self, case: CaseJob[Command]) -> CaseReply: ...

    def abandon(self, command: CaseMessage) -> CaseReply:
        """The reply for a case that cannot be worked on."""


class _Jobs[Command: CaseCommand]:
    def __init__(
        self, name: str, kind: type[Command], worker: CaseWorker[Command], infrastructure: Infrastructure
    ) -> None:
        self._name, self._kind, self._worker = name, kind, worker
        self._documents, self._meter = infrastructure.documents, infrastructure.meter
        database = infrastructure.database
        self.stops = Stops(database, f"{name}.stops")
        self.pool = JobPool(database, f"{name}.jobs", infrastructure.bus, infrastructure.settings, self)

    async def receive(self, commands: list[Command | StopCases]) -> None:
        jobs = []
        for command in commands:
            if isinstance(command, StopCases):
                await self.stops.record(command)
            else:
                jobs.append(NewJob(command.case_id, command.organisation_id, encode(command), command.cap))
        await self.pool.add(jobs)

    async def remove_run(self, organisation_id: str, target: WholeRun) -> None:
        """The texts go here too: only this service knows when its workers have lost their leases."""
        await self.pool.drop(organisation_id, mongo.under(target.run_id))
        await self._documents.erase(organisation_id, target.run_id)

    async def remove_cases(self, organisation_id: str, target: SomeCases) -> None:
        await self.pool.drop(organisation_id, {"$in": target.case_ids})
        await self._documents.erase(organisation_id, *target.case_ids)

    async def work(self, job: Job) -> Record:
        # During a rolling upgrade, a newer replica may have stored it.
        command = self._kind.model_validate_json(job.lease.command, extra="ignore")
        attributes: dict[str, str | int] = {"greenroom.case": command.case_id, "greenroom.attempt": job.lease.attempt}
        with telemetry.span(f"{self._name} case", command.trace, attributes, SpanKind.CONSUMER):
            try:
                async with Tab(self._meter, command.payer) as tab:
                    tab.look_ahead()
                    reply = await self._worker.work(CaseJob(command, job, self.stops, tab, self._documents))
            except DocumentMissing:
                reply = self._worker.abandon(command)
        return CASE_REPLIES.record(reply)

    def abandon(self, lease: Lease) -> Record:
        """Reads only the address, since the rest may be what crashed its holders."""
        address = CaseMessage.model_validate_json(lease.command, extra="ignore")
        return CASE_REPLIES.record(self._worker.abandon(address))


@asynccontextmanager
async def working_on_cases[Command: CaseCommand](
    name: str,
    topic: Topic[Command | StopCases],
    kind: type[Command],
    worker: CaseWorker[Command],
    eraser: Eraser,
    infrastructure: Infrastructure,
) -> AsyncIterator[None]:
    jobs = _Jobs(name, kind, worker, infrastructure)
    eraser.on(WholeRun, jobs.remove_run)
    eraser.on(SomeCases, jobs.remove_cases)
    consume(infrastructure.bus, topic, name, jobs.receive)
    async with jobs.stops.running(), jobs.pool.running(alone=infrastructure.alone), eraser.running():
        yield
