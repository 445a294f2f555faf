from greenroom_catalog.domain import record as rules
from greenroom_catalog.domain.record import AgentRecord, RevisionEntry
from greenroom_catalog.records import AgentRecords, NewTexts
from greenroom_common import clock
from greenroom_common.api.agents import Agent, AgentSummary, Revision, RevisionSummary
from greenroom_common.api.paging import BY_NAME, BY_NUMBER, Page
from greenroom_common.api.problems import require_same_request
from greenroom_common.messages.inputs import CurrentAgent
from greenroom_common.requests import catalog as requests


class Agents:
    def __init__(self, records: AgentRecords) -> None:
        self._records = records

    async def list(self, request: requests.ListAgents) -> Page[AgentSummary]:
        paging = request.paging
        found = await self._records.summaries(
            request.organisation_id, request.name, paging.position(BY_NAME), paging.limit + 1
        )
        items, cursor = paging.cut(found, lambda agent: agent.name)
        return Page[AgentSummary](items=items, next_cursor=cursor)

    async def create(self, request: requests.CreateAgent) -> Agent:
        texts = NewTexts(request.agent_id)
        first = RevisionEntry(config=texts.add("revision", request.config), created_at=clock.now())
        new = AgentRecord(id=request.agent_id, name=request.config.name, revisions=[first])
        record = await self._records.create(request, new, texts)
        require_same_request(record.revisions[0].config.digest, first.config.digest)
        return await self._agent(request.organisation_id, record)

    async def find(self, request: requests.FindAgent) -> AgentSummary:
        return await self._records.summary(request)

    async def locate(self, request: requests.LocateAgent) -> CurrentAgent:
        record = await self._records.load(request)
        return CurrentAgent(revision=len(record.revisions), ref=record.revisions[-1].config.ref)

    async def get(self, request: requests.GetAgent) -> Agent:
        return await self._agent(request.organisation_id, await self._records.load(request))

    async def revise(self, request: requests.ReviseAgent) -> Agent:
        texts = NewTexts(request.agent_id)
        revision = RevisionEntry(config=texts.add("revision", request.config), created_at=clock.now())
        record = await self._records.change(
            request,
            texts,
            lambda record: rules.revise(record, request.config.name, revision, request.expected_revision),
        )
        return Agent(**dict(record.summary), config=request.config)

    async def list_revisions(self, request: requests.ListRevisions) -> Page[RevisionSummary]:
        record = await self._records.load(request)
        newest = len(record.revisions)
        if (before := request.paging.position(BY_NUMBER)) is not None:
            newest = min(newest, before - 1)
        numbers, cursor = request.paging.cut(range(newest, 0, -1), lambda number: number)
        items = [RevisionSummary(revision=n, created_at=record.revision(n).created_at) for n in numbers]
        return Page[RevisionSummary](items=items, next_cursor=cursor)

    async def get_revision(self, request: requests.GetRevision) -> Revision:
        entry = (await self._records.load(request)).revision(request.revision)
        config = await self._records.config(request.organisation_id, entry.config)
        return Revision(revision=request.revision, created_at=entry.created_at, config=config)

    async def _agent(self, organisation_id: str, record: AgentRecord) -> Agent:
        config = await self._records.config(organisation_id, record.revisions[-1].config)
        return Agent(**dict(record.summary), config=config)
