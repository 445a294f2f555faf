from contextlib import suppress

from greenroom_common.api.conversations import (
    AnswerDraft,
    AnswerPlace,
    AnswerToSave,
    Channel,
    ConversationBatch,
    ConversationSummary,
    RealConversation,
    Received,
    StoredConversation,
    Suggestion,
    SuggestionRequest,
)
from greenroom_common.api.paging import Page
from greenroom_common.api.problems import Problem
from greenroom_common.api.tests import SavedTest
from greenroom_common.requests import catalog
from greenroom_common.requests.executor import GetChat
from greenroom_common.requests.judge import Suggest
from greenroom_gateway.context import Call, Calling, IdempotencyKey, Paged
from greenroom_gateway.routing import needs, new_router

router = new_router("conversations")


@router.post("/agents/{agent_id}/conversations", **needs("editor", large=True))
async def add_conversations(call: Calling, agent_id: str, batch: ConversationBatch) -> Received:
    """A conversation that is sent again replaces the one with its id."""
    return await call.ask(catalog.TakeConversations, agent_id=agent_id, conversations=batch.conversations)


@router.get("/agents/{agent_id}/conversations", **needs("viewer"))
async def list_conversations(
    call: Calling, agent_id: str, paging: Paged, channel: Channel | None = None
) -> Page[ConversationSummary]:
    """Newest first."""
    return await call.ask(catalog.ListConversations, agent_id=agent_id, paging=paging, channel=channel)


@router.get("/agents/{agent_id}/conversations/{conversation_id}", **needs("viewer"))
async def get_conversation(call: Calling, agent_id: str, conversation_id: str) -> StoredConversation:
    return await call.ask(catalog.GetConversation, agent_id=agent_id, conversation_id=conversation_id)


@router.post("/agents/{agent_id}/answer-drafts", **needs("editor"))
async def draft_from_answer(call: Calling, agent_id: str, place: AnswerPlace) -> AnswerDraft:
    """The first step of saving an answer as a test: its branch, and a drafted expectation. It saves nothing."""
    draft = await call.ask(
        catalog.DraftFromAnswer, agent_id=agent_id, place=place, chat=await _chat(call, agent_id, place)
    )
    if draft.conversation and draft.test_id is None:
        with suppress(Problem):  # the field stays empty, and saving still works
            wanted = SuggestionRequest(want="expectation", conversation=draft.conversation)
            return draft.model_copy(update={"expectation": (await suggest(call, agent_id, wanted)).expectation})
    return draft


@router.post("/agents/{agent_id}/saved-answers", status_code=201, **needs("editor"))
async def save_answer(call: Calling, agent_id: str, given: AnswerToSave, key: IdempotencyKey = None) -> SavedTest:
    """Saves an answer as a replay test, once. A second try gets 409 with the test's id."""
    chat, creation_id = await _chat(call, agent_id, given), call.id_for("test", key, agent_id)
    return await call.ask(catalog.SaveAnswer, agent_id=agent_id, creation_id=creation_id, given=given, chat=chat)


@router.post("/agents/{agent_id}/suggestions", **needs("editor"))
async def suggest(call: Calling, agent_id: str, given: SuggestionRequest) -> Suggestion:
    """A model drafts an expectation or tags. It saves nothing."""
    context = await call.ask(catalog.GetDraftingContext, agent_id=agent_id)
    return await call.ask(
        Suggest, agent_id=agent_id, model=await call.drafting_model(context.agent_model), context=context, given=given
    )


async def _chat(call: Call, agent_id: str, place: AnswerPlace) -> RealConversation | None:
    if place.chat_id is None:
        return None
    return (await call.ask(GetChat, agent_id=agent_id, chat_id=place.chat_id)).as_conversation()
