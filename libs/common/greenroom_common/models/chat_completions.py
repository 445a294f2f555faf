"""The Chat Completions wire format. Pure."""

from collections.abc import Iterable, Mapping
from typing import Any

from pydantic_core import to_json

from greenroom_common.api.outcomes import Usage
from greenroom_common.models.calls import ChatMessage, Completion, FunctionCall, ModelCall
from greenroom_common.models.reasoning import reasoning_length

MALFORMED = (ValueError, LookupError, TypeError, AttributeError)
"""What reading a reply of another shape raises."""

CARRIED = ("reasoning_content", "reasoning_details", "reasoning")


def request_body(call: ModelCall) -> dict[str, Any]:
    body: dict[str, Any] = {"model": call.model, "messages": call.messages}
    if call.functions:
        body["tools"] = [{"type": "function", "function": function} for function in call.functions]
    if call.reply_schema:
        schema = {"name": call.reply_schema.name, "strict": True, "schema": call.reply_schema.schema}
        body["response_format"] = {"type": "json_schema", "json_schema": schema}
    optional = {"max_tokens": call.max_tokens, "temperature": call.temperature}
    return body | {name: value for name, value in optional.items() if value is not None}


def read_completion(reply: Any) -> Completion:
    choice, tokens = reply["choices"][0], reply.get("usage") or {}
    message = choice["message"]
    content = message.get("content") or message.get("refusal") or ""
    if isinstance(content, list):
        content = "".join(part["text"] for part in content if part.get("type") == "text")
    hidden = reasoning_length(content)
    carried = {name: message[name] for name in CARRIED if message.get(name)}
    return Completion(
        text=content[hidden:].strip(),
        cut=choice.get("finish_reason") == "length",
        usage=Usage(
            calls=1,
            input_tokens=tokens.get("prompt_tokens") or 0,
            output_tokens=tokens.get("completion_tokens") or 0,
        ),
        calls=read_calls(message.get("tool_calls") or ()),
        carried=carried,
        reasoned=bool(hidden or carried or (tokens.get("completion_tokens_details") or {}).get("reasoning_tokens")),
    )


def read_calls(listed: Iterable[Mapping[str, Any]]) -> list[FunctionCall]:
    """Takes OpenAI's shape, and the flat one that has `name` and `arguments` at the top."""
    calls = []
    for number, call in enumerate(listed):
        function = call.get("function", call)
        arguments = function.get("arguments") or {}
        calls.append(
            FunctionCall(
                id=str(call.get("id") or f"call_{number}"),
                name=str(function["name"]),
                arguments=arguments if isinstance(arguments, str) else to_json(arguments).decode(),
                carried={name: call[name] for name in ("extra_content",) if name in call},
            )
        )
    return calls


def assistant_message(completion: Completion) -> ChatMessage:
    if not completion.calls:
        return {"role": "assistant", "content": completion.text}
    calls = [
        {
            "id": call.id,
            "type": "function",
            "function": {"name": call.name, "arguments": call.arguments},
            **call.carried,
        }
        for call in completion.calls
    ]
    return {"role": "assistant", "content": completion.text or None, "tool_calls": calls, **completion.carried}
