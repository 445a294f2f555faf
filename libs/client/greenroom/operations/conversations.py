from collections.abc import Iterable, Iterator

from greenroom.transport import Transport, once, path
from greenroom_common.api.conversations import (
    MOST_IN_A_BATCH,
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
from greenroom_common.api.paging import PAGE_BYTES, in_portions
from greenroom_common.api.tests import SavedTest

# What a message or an attachment counts for besides its bytes. It keeps a batch within the limit on JSON values too.
_PART_BYTES = 120


class ConversationOperations:
    _api: Transport

    def add_conversations(self, agent_id: str, conversations: Iterable[RealConversation]) -> int:
        """Sends any number, in batches, and returns how many. One that is sent again is replaced."""
        url = path("agents", agent_id, "conversations")
        return sum(
            self._api.call(Received, "POST", url, ConversationBatch(conversations=batch), once(None)).conversations
            for batch in in_portions(conversations, _size)
        )

    def conversations(self, agent_id: str, channel: Channel | None = None) -> Iterator[ConversationSummary]:
        return self._api.pages(ConversationSummary, path("agents", agent_id, "conversations"), channel=channel)

    def conversation(self, agent_id: str, conversation_id: str) -> StoredConversation:
        return self._api.call(StoredConversation, "GET", path("agents", agent_id, "conversations", conversation_id))

    def draft_from_answer(self, agent_id: str, place: AnswerPlace) -> AnswerDraft:
        return self._api.call(AnswerDraft, "POST", path("agents", agent_id, "answer-drafts"), place)

    def save_answer(self, agent_id: str, answer: AnswerToSave, idempotency_key: str | None = None) -> SavedTest:
        return self._api.call(
            SavedTest, "POST", path("agents", agent_id, "saved-answers"), answer, once(idempotency_key)
        )

    def suggest(self, agent_id: str, wanted: SuggestionRequest) -> Suggestion:
        return self._api.call(Suggestion, "POST", path("agents", agent_id, "suggestions"), wanted)


def _size(conversation: RealConversation) -> int:
    parts = sum(1 + len(each.attachments) for each in conversation.messages)
    size = len(conversation.model_dump_json().encode()) + _PART_BYTES * parts
    return max(size, PAGE_BYTES // MOST_IN_A_BATCH + 1)
