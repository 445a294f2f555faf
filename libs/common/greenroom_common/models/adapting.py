"""Rewrites a call into the request that a model with certain quirks accepts. Pure."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from pydantic_core import to_json

from greenroom_common.models import chat_completions, ollama, responses
from greenroom_common.models.calls import ChatMessage, Completion, ModelCall, ReplySchema
from greenroom_common.models.quirks import Quirks

REASONING_TOKENS = 8192
OPENING = "(The conversation begins.)"


class Request(NamedTuple):
    path: str
    body: dict[str, Any]
    read: Callable[[Any], Completion]


def request_for(call: ModelCall, name: str, quirks: Quirks) -> Request:
    """`name` is the model's name at its endpoint."""
    any_json = call.reply_schema is not None and "no_json_schema" in quirks and "no_json_object" not in quirks
    if quirks:
        call = _adapted(call, quirks)
    if "ollama_api" in quirks:
        return Request("/api/chat", ollama.request_body(call, name, any_json), ollama.read_completion)
    if "responses_api" in quirks:
        body = responses.request_body(call, name, any_json, carry="nothing_carried" not in quirks)
        return Request("/responses", body, responses.read_completion)
    body = chat_completions.request_body(call)
    body["model"] = name
    # A case that another process began may have used the Responses API.
    body["messages"] = [_without(each, responses.ITEMS) if responses.ITEMS in each else each for each in call.messages]
    if any_json:
        body["response_format"] = {"type": "json_object"}
    if "max_completion_tokens" in quirks and "max_tokens" in body:
        body["max_completion_tokens"] = body.pop("max_tokens")
    return Request("/chat/completions", body, chat_completions.read_completion)


def tokens_wanted(call: ModelCall) -> int:
    """A rough measure, good only for comparing one call with another."""
    return len(to_json([call.messages, call.functions])) // 4 + (call.max_tokens or 0)


def _adapted(call: ModelCall, quirks: Quirks) -> ModelCall:
    messages, schema, limit = call.messages, call.reply_schema, call.max_tokens
    if schema and "no_json_schema" in quirks:
        messages, schema = _with_schema_in_words(messages, schema), None
    if "nothing_carried" in quirks:
        messages = [_without_carried(message) for message in messages]
    if "no_system_role" in quirks:
        messages = _merged([{**each, "role": "user"} if each["role"] == "system" else each for each in messages])
    if "alternating_roles" in quirks:
        messages = _alternating(messages)
    if limit is not None and "reasons" in quirks:
        limit += REASONING_TOKENS
    return replace(
        call,
        messages=messages,
        reply_schema=schema,
        max_tokens=None if "no_token_limit" in quirks else limit,
        temperature=None if "no_temperature" in quirks else call.temperature,
    )


def _with_schema_in_words(messages: Sequence[ChatMessage], schema: ReplySchema) -> list[ChatMessage]:
    text = f"Reply with one JSON object that follows this JSON Schema:\n{to_json(schema.schema).decode()}"
    demand = {"role": "system", "content": text}
    if messages and messages[0]["role"] == "system":
        return [_joined(messages[0], demand), *messages[1:]]
    return [demand, *messages]


def _alternating(messages: Sequence[ChatMessage]) -> list[ChatMessage]:
    system = [message for message in messages if message["role"] == "system"]
    turns = [message for message in messages if message["role"] != "system"]
    opening = [] if turns and turns[0]["role"] == "user" else [{"role": "user", "content": OPENING}]
    return _merged([*system, *opening, *turns])


def _merged(messages: Sequence[ChatMessage]) -> list[ChatMessage]:
    merged: list[ChatMessage] = []
    for message in messages:
        if merged and merged[-1]["role"] == message["role"] != "tool" and "tool_calls" not in merged[-1]:
            merged[-1] = _joined(merged[-1], message)
        else:
            merged.append(message)
    return merged


def _joined(first: ChatMessage, second: ChatMessage) -> ChatMessage:
    return {**second, "content": "\n\n".join(each["content"] for each in (first, second) if each.get("content"))}


def _without_carried(message: ChatMessage) -> ChatMessage:
    if "tool_calls" not in message:
        return message
    calls = [_without(call, "extra_content") for call in message["tool_calls"]]
    return {**_without(message, *chat_completions.CARRIED, responses.ITEMS), "tool_calls": calls}


def _without(fields: ChatMessage, *names: str) -> ChatMessage:
    return {name: value for name, value in fields.items() if name not in names}
