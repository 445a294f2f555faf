from fastapi import Response

from greenroom_common.api.agents import Agent, AgentConfig, AgentSummary, Revision, RevisionSummary
from greenroom_common.api.paging import Page
from greenroom_common.requests import catalog
from greenroom_gateway.context import (
    Calling,
    Filter,
    IdempotencyKey,
    IfMatch,
    Paged,
    expected_version,
    set_etag,
)
from greenroom_gateway.routing import needs, new_router

router = new_router("agents")


@router.get("/agents", **needs("viewer"))
async def list_agents(call: Calling, paging: Paged, name: Filter = None) -> Page[AgentSummary]:
    return await call.ask(catalog.ListAgents, paging=paging, name=name)


@router.post("/agents", status_code=201, **needs("editor", large=True))
async def create_agent(call: Calling, config: AgentConfig, response: Response, key: IdempotencyKey = None) -> Agent:
    return _tagged(response, await call.ask(catalog.CreateAgent, agent_id=call.id_for("agent", key), config=config))


@router.get("/agents/{agent_id}", **needs("viewer"))
async def get_agent(call: Calling, agent_id: str, response: Response) -> Agent:
    return _tagged(response, await call.ask(catalog.GetAgent, agent_id=agent_id))


@router.get("/agents/{agent_id}/summary", **needs("viewer"))
async def get_agent_summary(call: Calling, agent_id: str) -> AgentSummary:
    """Without its configuration, which can hold megabytes of knowledge."""
    return await call.ask(catalog.FindAgent, agent_id=agent_id)


@router.put("/agents/{agent_id}", **needs("editor", large=True))
async def revise_agent(
    call: Calling, agent_id: str, config: AgentConfig, response: Response, if_match: IfMatch = None
) -> Agent:
    """Makes a new revision, unless nothing differs from the current one."""
    agent = await call.ask(
        catalog.ReviseAgent, agent_id=agent_id, config=config, expected_revision=expected_version(if_match)
    )
    return _tagged(response, agent)


@router.get("/agents/{agent_id}/revisions", **needs("viewer"))
async def list_revisions(call: Calling, agent_id: str, paging: Paged) -> Page[RevisionSummary]:
    return await call.ask(catalog.ListRevisions, agent_id=agent_id, paging=paging)


@router.get("/agents/{agent_id}/revisions/{revision}", **needs("viewer"))
async def get_revision(call: Calling, agent_id: str, revision: int) -> Revision:
    return await call.ask(catalog.GetRevision, agent_id=agent_id, revision=revision)


def _tagged(response: Response, agent: Agent) -> Agent:
    set_etag(response, agent.revision)
    return agent
