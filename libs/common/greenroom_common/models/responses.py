"""The Responses wire format, to and from messages as Chat Completions spells them. Pure."""

from collections.abc import Iterator
from typing import Any

from greenroom_common.api.outcomes import Usage
from greenroom_common.models.calls import ChatMessage, Completion, FunctionCall, ModelCall
from greenroom_common.models.chat_completions import read_calls
from greenroom_common.models.reasoning import without_reasoning

ITEMS = "reasoning_items"
"""The carried field with the model's encrypted reasoning. The provider stores nothing, so it travels with the chat."""


def request_body(call: ModelCall, name: str, any_json: bool, carry: bool) -> dict[str, Any]:
    items = [item for message in call.messages for item in _items(message)]
    body: dict[str, Any] = {"model": name, "input": items, "store": False}
    if call.functions:
        # Tools are strict by default here, which would make every optional argument required.
        body["tools"] = [{"type": "function", "strict": False, **function} for function in call.functions]
        if carry:
            body["include"] = ["reasoning.encrypted_content"]
    if schema := call.reply_schema:
        body["text"] = {"format": {"type": "json_schema", "name": schema.name, "strict": True, "schema": schema.schema}}
    elif any_json:
        body["text"] = {"format": {"type": "json_object"}}
    optional = {"max_output_tokens": call.max_tokens, "temperature": call.temperature}
    return body | {field: value for field, value in optional.items() if value is not None}


def read_completion(reply: Any) -> Completion:
    output, tokens = reply["output"], reply.get("usage") or {}
    parts = [part for item in output if item["type"] == "message" for part in item["content"]]
    reasoning = [item for item in output if item["type"] == "reasoning"]
    encrypted = [item for item in reasoning if item.get("encrypted_content")]
    return Completion(
        text=without_reasoning("".join(part.get("text") or part.get("refusal") or "" for part in parts)),
        cut=(reply.get("incomplete_details") or {}).get("reason") == "max_output_tokens",
        usage=Usage(
            calls=1, input_tokens=tokens.get("input_tokens") or 0, output_tokens=tokens.get("output_tokens") or 0
        ),
        calls=[
            FunctionCall(str(item["call_id"]), str(item["name"]), str(item.get("arguments") or "{}"))
            for item in output
            if item["type"] == "function_call"
        ],
        carried={ITEMS: encrypted} if encrypted else {},
        reasoned=bool(reasoning or (tokens.get("output_tokens_details") or {}).get("reasoning_tokens")),
    )


def _items(message: ChatMessage) -> Iterator[ChatMessage]:
    text = message.get("content") or ""
    if message["role"] == "tool":
        yield {"type": "function_call_output", "call_id": message["tool_call_id"], "output": text}
        return
    calls = read_calls(message.get("tool_calls") or ())
    yield from message.get(ITEMS, ())
    if text or not calls:
        yield {"role": message["role"], "content": text}
    for call in calls:
        yield {"type": "function_call", "call_id": call.id, "name": call.name, "arguments": call.arguments}
