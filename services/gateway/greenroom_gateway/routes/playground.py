from greenroom_common.api.chats import Chat, ChatMessage
from greenroom_common.requests.catalog import GetSavedAnswers, LocateAgent
from greenroom_common.requests.executor import GetChat, SendChatMessage
from greenroom_gateway.context import Call, Calling, IdempotencyKey
from greenroom_gateway.routing import needs, new_router

router = new_router("playground")


@router.post("/agents/{agent_id}/chats", status_code=201, **needs("editor"))
async def open_chat(call: Calling, agent_id: str, message: ChatMessage, key: IdempotencyKey = None) -> Chat:
    """Chats with the saved agent. Tools behave as in a simulation."""
    return await _send(call, agent_id, call.id_for("chat", key, agent_id), message, key, opens=True)


@router.post("/agents/{agent_id}/chats/{chat_id}/messages", **needs("editor"))
async def send_chat_message(
    call: Calling, agent_id: str, chat_id: str, message: ChatMessage, key: IdempotencyKey = None
) -> Chat:
    """The agent answers as it is saved now. If it fails to, the chat stays as it was."""
    return await _send(call, agent_id, chat_id, message, key, opens=False)


@router.get("/agents/{agent_id}/chats/{chat_id}", **needs("viewer"))
async def get_chat(call: Calling, agent_id: str, chat_id: str) -> Chat:
    return await _with_tests(call, await call.ask(GetChat, agent_id=agent_id, chat_id=chat_id))


async def _with_tests(call: Call, chat: Chat) -> Chat:
    return chat.model_copy(update={"tests": await call.ask(GetSavedAnswers, agent_id=chat.agent_id, chat_id=chat.id)})


async def _send(call: Call, agent_id: str, chat_id: str, message: ChatMessage, key: str | None, *, opens: bool) -> Chat:
    chat = await call.ask(
        SendChatMessage,
        agent_id=agent_id,
        chat_id=chat_id,
        agent=await call.ask(LocateAgent, agent_id=agent_id),
        message=message,
        message_id=call.id_for("message", key, chat_id),
        opens=opens,
        settings=(await call.organisation()).settings,
    )
    return await _with_tests(call, chat)
