"""Ollama's own wire format. Pure.

Its OpenAI-compatible API cuts a long prompt without a sign, in three ways: it drops the oldest messages, then
the start of what is left, and more while it writes the reply. Only its own API can be told to do none of these.
"""

from collections.abc import Iterator, Sequence
from typing import Any

from pydantic_core import from_json, to_json

from greenroom_common.api.outcomes import Usage
from greenroom_common.models.calls import ChatMessage, Completion, ModelCall
from greenroom_common.models.chat_completions import read_calls
from greenroom_common.models.reasoning import reasoning_length

FINGERPRINT = "fp_ollama"


def request_body(call: ModelCall, name: str, any_json: bool) -> dict[str, Any]:
    options = {"num_predict": call.max_tokens, "temperature": call.temperature}
    body: dict[str, Any] = {
        "model": name,
        "messages": list(_messages(call.messages)),
        "options": {option: value for option, value in options.items() if value is not None},
        "stream": False,
        "truncate": False,
        "shift": False,
    }
    if call.functions:
        body["tools"] = [{"type": "function", "function": function} for function in call.functions]
    if call.reply_schema or any_json:
        body["format"] = call.reply_schema.schema if call.reply_schema else "json"
    return body


def read_completion(reply: Any) -> Completion:
    message = reply["message"]
    text, thinking = message.get("content") or "", message.get("thinking")
    hidden = reasoning_length(text)
    return Completion(
        text=text[hidden:].strip(),
        # Ollama gives up on a model that repeats itself, and says so only by `done`.
        cut=reply.get("done_reason") == "length" or reply.get("done") is False,
        usage=Usage(
            calls=1, input_tokens=reply.get("prompt_eval_count") or 0, output_tokens=reply.get("eval_count") or 0
        ),
        calls=read_calls(message.get("tool_calls") or ()),
        carried={"reasoning": thinking} if thinking else {},
        reasoned=bool(hidden or thinking),
    )


def context_of(name: str, running: Any) -> int:
    """The context with which `/api/ps` lists a model, or 0."""
    sizes = {model["name"]: model.get("context_length") for model in running["models"] or ()}
    return int(sizes.get(name) or sizes.get(f"{name}:latest") or 0)


def surely_whole(call: ModelCall, usage: Usage, context: int) -> bool:
    """System messages and the last one are never dropped, and no other has more tokens than bytes."""
    droppable = sum(len(to_json(message)) for message in call.messages[:-1] if message["role"] != "system")
    return 0 < usage.input_tokens < context - usage.output_tokens - droppable


def surely_cut(call: ModelCall, usage: Usage) -> bool:
    """A word is at least one token. The margin is for templates, which may leave out earlier reasoning."""
    words = sum(len((message.get("content") or "").split()) for message in call.messages)
    return 0 < usage.input_tokens < words * 0.9


def _messages(messages: Sequence[ChatMessage]) -> Iterator[ChatMessage]:
    tool_names: dict[str, str] = {}
    for message in messages:
        own = {"role": message["role"], "content": message.get("content") or ""}
        if calls := read_calls(message.get("tool_calls") or ()):
            tool_names |= {call.id: call.name for call in calls}
            own["thinking"] = message.get("reasoning") or ""
            own["tool_calls"] = [
                {"id": call.id, "function": {"name": call.name, "arguments": _object(call.arguments)}} for call in calls
            ]
        if answered := message.get("tool_call_id"):
            own |= {"tool_call_id": answered, "tool_name": tool_names.get(answered, "")}
        yield own


def _object(arguments: str) -> dict[str, Any]:
    try:
        parsed = from_json(arguments, allow_inf_nan=False)
    except ValueError:
        return {}
    return parsed if isinstance(parsed, dict) else {}
