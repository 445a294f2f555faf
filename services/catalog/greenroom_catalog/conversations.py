"""Taking conversations in, showing them, and saving their answers as tests."""

from collections import Counter, defaultdict
from typing import Any

from greenroom_catalog.conversation_store import ConversationStore
from greenroom_catalog.domain import branches
from greenroom_catalog.domain.record import require_unsaved
from greenroom_catalog.records import AgentRecords
from greenroom_catalog.saved_tests import SavedTests
from greenroom_common.api.conversations import (
    AnswerDraft,
    AnswerPlace,
    ConversationSummary,
    RealConversation,
    Received,
    StoredConversation,
)
from greenroom_common.api.paging import BY_TIME, Page
from greenroom_common.api.problems import FieldError, Invalid
from greenroom_common.api.tests import Origin, ReplayTest, SavedTest
from greenroom_common.messages.intake import ConversationReceived
from greenroom_common.requests import catalog as requests


class Conversations:
    def __init__(self, store: ConversationStore, records: AgentRecords, tests: SavedTests) -> None:
        self._store = store
        self._records = records
        self._tests = tests

    async def on_intake(self, received: list[ConversationReceived]) -> None:
        by_agent: defaultdict[tuple[str, str], list[RealConversation]] = defaultdict(list)
        for each in received:
            by_agent[each.organisation_id, each.agent_id].append(each.conversation)
        for (organisation_id, agent_id), batch in by_agent.items():
            await self.take(
                requests.TakeConversations(organisation_id=organisation_id, agent_id=agent_id, conversations=batch)
            )

    async def take(self, request: requests.TakeConversations) -> Received:
        await self._records.summary(request)
        await self._store.put(request.organisation_id, request.agent_id, request.conversations)
        return Received(conversations=len(request.conversations))

    async def newest(self, request: requests.ListConversations) -> Page[ConversationSummary]:
        record, paging = await self._records.load(request), request.paging
        found = await self._store.newest(request, request.channel, paging.position(BY_TIME), paging.limit + 1)
        found, cursor = paging.cut(found, lambda each: (each.time, each.id))
        saved = Counter(test.conversation_id for test in record.tests if test.origin)
        items = [each.model_copy(update={"test_count": saved[each.id]}) for each in found]
        return Page[ConversationSummary](items=items, next_cursor=cursor)

    async def get(self, request: requests.GetConversation) -> StoredConversation:
        saved = (await self._records.load(request)).saved_from(f"conversation/{request.conversation_id}")
        summary, conversation = await self._store.get(request, request.conversation_id)
        shown = dict(summary) | {"test_count": len(saved)}
        return StoredConversation(**shown, messages=branches.linked(conversation), tests=saved)

    async def saved_answers(self, request: requests.GetSavedAnswers) -> dict[str, str]:
        return (await self._records.load(request)).saved_from(f"chat/{request.chat_id}")

    async def draft(self, request: requests.DraftFromAnswer) -> AnswerDraft:
        return await self._draft(request, request.place)

    async def save(self, request: requests.SaveAnswer) -> SavedTest:
        given = request.given
        draft = await self._draft(request, given)
        if draft.refusal and given.conversation is None:
            require_unsaved(draft.test_id)
            way_out = "a text-only version, send it" if draft.conversation else "it, write the customer's message"
            raise Invalid(
                f"{draft.refusal} To save {way_out} as `conversation`.",
                errors=[FieldError(field="message_id", message=draft.refusal)],
                text_only=[message.model_dump() for message in draft.conversation],
            )
        test = ReplayTest(
            conversation=given.conversation or draft.conversation, expectation=given.expectation, tags=given.tags
        )
        origin = Origin(
            conversation_id=given.conversation_id,
            chat_id=given.chat_id,
            message_id=given.message_id,
            answer=draft.original_answer,
            thumb=draft.thumb,
        )
        return await self._tests.add(request, test, request.creation_id, origin)

    async def _draft(self, request: requests.AnswerRequest[Any], place: AnswerPlace) -> AnswerDraft:
        record = await self._records.load(request)
        conversation = request.chat or (await self._store.get(request, place.conversation_id or ""))[1]
        source = f"{'chat' if request.chat else 'conversation'}/{conversation.id}"
        return branches.draft_from(conversation, place.message_id, record.saved_from(source).get(place.message_id))
