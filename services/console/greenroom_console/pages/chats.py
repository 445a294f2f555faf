from fastapi import APIRouter, Response

from greenroom_common.api.conversations import ConversationSummary
from greenroom_console.visit import Visiting

router = APIRouter(prefix="/agents/{agent_id}/chats")


@router.get("")
def list_chats(visit: Visiting, agent_id: str) -> Response:
    wanted = {name: visit.query[name] for name in ("channel", "cursor")}
    page = visit.api.page(ConversationSummary, "agents", agent_id, "conversations", **wanted)
    return visit.show("chats", agent=visit.api.agent_summary(agent_id), page=page)


@router.get("/{conversation_id}")
def show_chat(visit: Visiting, agent_id: str, conversation_id: str) -> Response:
    return visit.show(
        "chat", agent=visit.api.agent_summary(agent_id), chat=visit.api.conversation(agent_id, conversation_id)
    )
