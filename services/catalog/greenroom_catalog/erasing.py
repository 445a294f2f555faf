"""Erasing conversations and agents. The catalog owns them, so it is the one that tells the other services."""

from greenroom_catalog.conversation_store import ConversationStore
from greenroom_catalog.domain import record as rules
from greenroom_catalog.records import AgentRecords, NewTexts
from greenroom_common.api.problems import NotFound
from greenroom_common.jobs.erasing import Eraser
from greenroom_common.messages.erasures import SomeDocuments, WholeAgent, WholeConversation, WholeOrganisation
from greenroom_common.requests.catalog import FindAgent
from greenroom_common.requests.erasure import TraceTests
from greenroom_common.storage.documents import DocumentStore


class Erasing:
    def __init__(
        self, eraser: Eraser, records: AgentRecords, conversations: ConversationStore, documents: DocumentStore
    ) -> None:
        self._records = records
        self._conversations = conversations
        self._documents = documents
        self._eraser = eraser
        eraser.on(WholeConversation, self._remove_conversation)
        eraser.on(WholeAgent, self._remove_agent)
        eraser.on(SomeDocuments, self._remove_documents)
        eraser.announces(WholeConversation, WholeAgent, WholeOrganisation)

    async def trace(self, request: TraceTests) -> list[str]:
        agent = FindAgent(organisation_id=request.organisation_id, agent_id=request.agent_id)
        return [test.id for test in (await self._records.load(agent)).made_from(request.conversation_id)]

    async def _remove_conversation(self, organisation_id: str, target: WholeConversation) -> None:
        agent = FindAgent(organisation_id=organisation_id, agent_id=target.agent_id)
        try:
            record = await self._records.load(agent)
            await self._conversations.erase(agent, target.conversation_id)
            if refs := record.refs - rules.without_tests_from(record, target.conversation_id).refs:
                # Once the record has changed, nothing else would say where these texts are.
                await self._eraser.erase_later(organisation_id, SomeDocuments(refs=sorted(refs)))
                await self._records.change(
                    agent, NewTexts(record.id), lambda now: rules.without_tests_from(now, target.conversation_id)
                )
        except NotFound:
            return  # the agent has been deleted, with all its conversations

    async def _remove_agent(self, organisation_id: str, target: WholeAgent) -> None:
        agent = FindAgent(organisation_id=organisation_id, agent_id=target.agent_id)
        await self._records.remove(agent)
        await self._conversations.remove_all(agent)

    async def _remove_documents(self, organisation_id: str, target: SomeDocuments) -> None:
        await self._documents.erase(organisation_id, *target.refs)
