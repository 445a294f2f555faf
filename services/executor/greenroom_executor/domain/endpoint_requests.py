"""What is sent to an external agent."""

from collections.abc import Mapping, Sequence
from typing import Any
from urllib.parse import urlsplit

from greenroom_common.api.endpoints import Endpoint
from greenroom_common.models.calls import ChatMessage, ModelCall
from greenroom_common.models.chat_completions import request_body
from greenroom_executor.domain.replies import unavailable


def request_url(endpoint: Endpoint) -> str:
    """An OpenAI-compatible endpoint may be given by its base URL."""
    parts = urlsplit(endpoint.url)
    base = parts.path.rstrip("/")
    if endpoint.body is None and (not base or base.endswith("/v1")):
        return parts._replace(path=f"{base or '/v1'}/chat/completions").geturl()
    return endpoint.url


def request_json(
    endpoint: Endpoint,
    chat: Sequence[ChatMessage],
    functions: Sequence[Mapping[str, Any]],
    model: str | None,
    session: str | int | None,
) -> Any:
    if endpoint.body is None:
        body = request_body(ModelCall(model or "", chat, 0, functions)) | {"stream": endpoint.stream}
        return {name: value for name, value in body.items() if value}
    asked = max(index for index, message in enumerate(chat) if message["role"] == "user")
    values = {
        "$message": chat[asked]["content"],
        "$history": [
            {"role": each["role"], "content": each["content"]}
            for each in chat[:asked]
            if each["role"] != "tool" and each["content"]
        ],
        "$messages": chat,
        "$session": session,
        "$tool_results": _latest_results(chat),
    }
    return _filled(endpoint.body, values)


def require_context_reaches(endpoint: Endpoint, *, scripted: int, replies: int, remembers: bool) -> None:
    """An answer that was given without the earlier messages would be graded as if it had had them."""
    if endpoint.body is None or endpoint.placeholders & {"$history", "$messages"}:
        return
    if scripted > 1:
        raise unavailable(
            "This test has earlier messages, and the endpoint has no way to receive them. "
            "Put $history or $messages in `endpoint.body`."
        )
    if replies and not remembers:
        raise unavailable(
            "The endpoint has no way to know the chat's earlier turns. "
            "Put $session, $history or $messages in `endpoint.body`."
        )


def _latest_results(chat: Sequence[ChatMessage]) -> list[dict[str, Any]]:
    last = max(index for index, message in enumerate(chat) if message["role"] != "tool")
    return [
        {"id": call["id"], "name": call["function"]["name"], "result": result["content"]}
        for call, result in zip(chat[last].get("tool_calls", ()), chat[last + 1 :], strict=True)
    ]


def _filled(shape: Any, values: Mapping[str, Any]) -> Any:
    """Only whole values are replaced, so a customer's text is never read as a template."""
    if isinstance(shape, dict):
        return {name: _filled(inner, values) for name, inner in shape.items()}
    if isinstance(shape, list):
        return [_filled(inner, values) for inner in shape]
    return values.get(shape, shape) if isinstance(shape, str) else shape
