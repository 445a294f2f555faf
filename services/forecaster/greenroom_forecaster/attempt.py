"""One attempt at one forecast. Each step's result is saved before the next, and a successor resumes there."""

import asyncio
from array import array
from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from dataclasses import replace
from typing import Any

from pydantic import BaseModel, TypeAdapter

from greenroom_common.api.outcomes import NO_USAGE, Usage
from greenroom_common.infrastructure import Infrastructure
from greenroom_common.jobs.pool import Job
from greenroom_common.messages.forecasts import MakeForecast, Traffic
from greenroom_common.meter.charges import Payer
from greenroom_common.meter.tab import Tab
from greenroom_common.models.calls import ModelFailed
from greenroom_common.models.embeddings import TEXTS_A_REQUEST
from greenroom_common.storage.documents import encode
from greenroom_forecaster.domain.drafting import Drafted, draft_call, read_draft
from greenroom_forecaster.domain.findings import findings
from greenroom_forecaster.domain.plan import Plan, Topic
from greenroom_forecaster.domain.questions import Questions, questions_in
lazy from greenroom_forecaster.domain.planning import plan_for  # scikit-learn takes a second and 100 MB to import

EMBEDDING_SECONDS = 120

_TRAFFIC, _PLAN, _DRAFTED = TypeAdapter(Traffic), TypeAdapter(Plan), TypeAdapter(Drafted)


class Progress(BaseModel):
    """References to what is done. It holds no text."""

    embeddings: list[str] = []
    embedding_model: str | None = None
    embedding_usage: Usage = NO_USAGE
    embedding_failed: bool = False
    plan: str | None = None
    drafts: dict[int, str] = {}


class Attempt:
    def __init__(self, command: MakeForecast, job: Job, infrastructure: Infrastructure, thread: Executor) -> None:
        self._command, self._job, self._thread = command, job, thread
        self._documents, self._meter = infrastructure.documents, infrastructure.meter
        self._payer = Payer(command.organisation_id, command.agent_id, command.forecast_id)
        saved, embedding_model = job.lease.progress, infrastructure.settings.embedding_model
        self._progress = Progress.model_validate_json(saved) if saved else Progress(embedding_model=embedding_model)
        self._saving = asyncio.Lock()

    async def run(self) -> str:
        """Returns the reference of the findings."""
        progress = self._progress
        plan = await self._read(progress.plan, _PLAN) if progress.plan else await self._plan()
        self._job.hand_back_if_draining()
        drafting = (self._draft(number, topic, plan) for number, topic in enumerate(plan.chosen))
        drafted = []
        # Every call is heard out, so that one's crash does not throw away what the others have paid for.
        for each in await asyncio.gather(*drafting, return_exceptions=True):
            if isinstance(each, BaseException):
                raise each
            drafted.append(each)
        found = findings(plan, drafted, progress.embedding_usage, embedding_failed=progress.embedding_failed)
        return await self._store("findings", encode(found))

    async def _plan(self) -> Plan:
        traffic = await self._read(self._command.traffic_ref, _TRAFFIC)
        questions = await self._off_the_loop(questions_in, traffic)
        plan = await self._off_the_loop(_planned, traffic, questions, await self._embeddings(questions.texts))
        self._progress.plan = await self._store("plan", encode(plan))
        await self._save()
        return plan

    async def _embeddings(self, texts: Sequence[str]) -> bytes | None:
        """The vectors as 32-bit floats, end to end. None if there is no model, or it failed."""
        progress = self._progress
        if progress.embedding_model is None or progress.embedding_failed or not texts:
            return None
        tab = Tab(self._meter, self._payer)
        for start in range(len(progress.embeddings) * TEXTS_A_REQUEST, len(texts), TEXTS_A_REQUEST):
            self._job.hand_back_if_draining()
            try:
                vectors = await tab.embed(
                    f"{self._payer.owner}/embeddings-{start}",
                    progress.embedding_model,
                    texts[start : start + TEXTS_A_REQUEST],
                    EMBEDDING_SECONDS,
                )
            except ModelFailed:
                progress.embedding_failed = True
                return None
            packed = array("f", [*vector for vector in vectors]).tobytes()
            progress.embeddings.append(await self._store(f"embeddings-{start}", packed))
            progress.embedding_usage += await tab.settle()
            await self._save()
        return b"".join(await self._documents.bodies(self._command.organisation_id, progress.embeddings))

    async def _draft(self, number: int, topic: Topic, plan: Plan) -> Drafted:
        if ref := self._progress.drafts.get(number):
            return await self._read(ref, _DRAFTED)
        tab, key = Tab(self._meter, self._payer), f"{self._payer.owner}/draft-{number}"
        try:
            reply = await tab.complete(key, "forecast", draft_call(topic, plan, self._command.model))
            drafted = read_draft(replace(reply, usage=await tab.settle()), plan)
        except ModelFailed as failure:
            drafted = Drafted(failure=failure.failure)
        self._progress.drafts[number] = await self._store(f"draft-{number}", encode(drafted))
        await self._save()
        return drafted

    async def _off_the_loop[Done](self, work: Callable[..., Done], *given: Any) -> Done:
        """Leases and Kafka's heartbeats share the event loop."""
        return await asyncio.get_running_loop().run_in_executor(self._thread, work, *given)

    async def _read[Done](self, ref: str, reader: TypeAdapter[Done]) -> Done:
        return await self._documents.get(self._command.organisation_id, ref, reader)

    async def _store(self, name: str, body: bytes) -> str:
        command = self._command
        ref = self._job.lease.ref(command.forecast_id, name)
        await self._documents.put(command.organisation_id, {ref: body}, command.expires_at)
        return ref

    async def _save(self) -> None:
        async with self._saving:  # or an earlier state could be written after a later one
            await self._job.save(encode(self._progress))


def _planned(traffic: Traffic, questions: Questions, embeddings: bytes | None) -> Plan:
    """Names `plan_for` only on the worker thread, so that its import does not hold up the event loop."""
    return plan_for(traffic, questions, embeddings)
