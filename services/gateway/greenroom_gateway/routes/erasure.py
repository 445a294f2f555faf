"""The owner is asked first. It tells the other services itself; they are asked too, so that a 204 means done."""

import asyncio

from greenroom_common.api.erasure import ConversationTraces
from greenroom_common.messages.erasures import Target, WholeAgent, WholeConversation, WholeOrganisation, WholeRun
from greenroom_common.requests import erasure
from greenroom_common.requests.base import Services
from greenroom_common.requests.catalog import FindAgent, GetConversation
from greenroom_common.requests.executor import DeleteChat
from greenroom_common.requests.orchestrator import GetRun
from greenroom_gateway.context import Calling
from greenroom_gateway.routing import needs, new_router

_WORKERS = (erasure.EraseInExecutor, erasure.EraseInJudge)
_USERS_OF_THE_CATALOG = (erasure.EraseInOrchestrator, erasure.EraseInForecaster)

router = new_router("erasure")


@router.delete("/runs/{run_id}", status_code=204, **needs("editor"))
async def erase_run(call: Calling, run_id: str) -> None:
    """Stops it if it is active. The runs that judged its answers again go too. The usage report keeps its cost."""
    run = await call.ask(GetRun, run_id=run_id)
    target = WholeRun(agent_id=run.agent_id, run_id=run.id, with_copies=True)
    await _erase(call.gateway.services, call.caller.organisation_id, target, erasure.EraseInOrchestrator, *_WORKERS)


@router.get("/agents/{agent_id}/conversations/{conversation_id}/traces", **needs("viewer"))
async def get_conversation_traces(call: Calling, agent_id: str, conversation_id: str) -> ConversationTraces:
    """What erasing this conversation would take with it."""
    place = {"agent_id": agent_id, "conversation_id": conversation_id}
    await call.ask(GetConversation, **place)
    tests, forecasts, results = await asyncio.gather(
        call.ask(erasure.TraceTests, **place),
        call.ask(erasure.TraceForecasts, **place),
        call.ask(erasure.TraceResults, **place),
    )
    return ConversationTraces(tests=tests, forecasts=forecasts, results=results)


@router.delete("/agents/{agent_id}/conversations/{conversation_id}", status_code=204, **needs("editor"))
async def erase_conversation(call: Calling, agent_id: str, conversation_id: str) -> None:
    """With all that its `traces` list. A conversation that is sent with this id later is dropped."""
    await call.ask(GetConversation, agent_id=agent_id, conversation_id=conversation_id)
    target = WholeConversation(agent_id=agent_id, conversation_id=conversation_id)
    services = (erasure.EraseInCatalog, *_USERS_OF_THE_CATALOG)
    await _erase(call.gateway.services, call.caller.organisation_id, target, *services)


@router.delete("/agents/{agent_id}/chats/{chat_id}", status_code=204, **needs("editor"))
async def delete_chat(call: Calling, agent_id: str, chat_id: str) -> None:
    """Tests that were saved from it stay."""
    await call.ask(DeleteChat, agent_id=agent_id, chat_id=chat_id)


@router.delete("/agents/{agent_id}", status_code=204, **needs("editor"))
async def delete_agent(call: Calling, agent_id: str) -> None:
    """With its revisions, tests, conversations, runs, forecasts and chats."""
    await call.ask(FindAgent, agent_id=agent_id)
    services = (erasure.EraseInCatalog, *_USERS_OF_THE_CATALOG, *_WORKERS)
    await _erase(call.gateway.services, call.caller.organisation_id, WholeAgent(agent_id=agent_id), *services)


@router.delete("/organisations/{organisation_id}", status_code=204, **needs("operator"))
async def delete_organisation(call: Calling, organisation_id: str) -> None:
    """With all that it has. Its keys and tokens stop working first. If this fails, send it again."""
    services = (erasure.EraseInCatalog, *_USERS_OF_THE_CATALOG, *_WORKERS)
    async with call.gateway.accounts.deleting(organisation_id):
        await _erase(call.gateway.services, organisation_id, WholeOrganisation(), *services)


async def _erase(
    services: Services, organisation_id: str, target: Target, owner: type[erasure.Erase], *others: type[erasure.Erase]
) -> None:
    await services.ask(owner(organisation_id=organisation_id, target=target))
    await asyncio.gather(*(services.ask(other(organisation_id=organisation_id, target=target)) for other in others))
