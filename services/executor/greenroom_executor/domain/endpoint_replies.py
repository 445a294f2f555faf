"""Reading what an external agent sends back. Every refusal says what to change."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from urllib.parse import urljoin

from pydantic_core import from_json

from greenroom_common.api.endpoints import Endpoint
from greenroom_common.api.outcomes import Usage
from greenroom_common.models.calls import Completion, Failure, ModelFailed
from greenroom_common.models.chat_completions import MALFORMED, read_calls, read_completion
from greenroom_common.models.reasoning import without_reasoning
from greenroom_common.models.refusals import failure_passed_on, status_within
from greenroom_executor.domain.event_stream import StreamEvent
from greenroom_executor.domain.replies import CaseFailed, unavailable
from greenroom_executor.domain.reply_paths import described, matches, outline, where_text_is

_SEE_ITS_LOG = "Its own log may say why."
_ADVICE = {
    400: "Check `endpoint.body`.",
    401: "Check the token in `endpoint.headers`.",
    403: "Check the token in `endpoint.headers`.",
    404: "Check the path in `endpoint.url`.",
    405: "Check `endpoint.url`: it must take POST.",
    415: "The endpoint must take JSON.",
    422: "Check `endpoint.body`.",
    429: "Lower the run's concurrency.",
}
_CAUSES: dict[Failure, str] = {
    "credits_exhausted": "Its quota or credit is used up.",
    "context_too_long": "The chat is too long for it.",
}


@dataclass(frozen=True, slots=True)
class EndpointReply:
    step: Completion
    session: str | int | None


def refusal(endpoint: Endpoint, shown_url: str, status: int, text: str, location: str | None) -> CaseFailed:
    advice = _ADVICE.get(status, _SEE_ITS_LOG)
    if location:
        with suppress(ValueError):
            advice = f"Set `endpoint.url` to {urljoin(shown_url, location).partition('?')[0]}."
    if endpoint.body is None and status in {400, 422}:
        advice = "Check `endpoint.model`. If the endpoint is not OpenAI-compatible, give `endpoint.body` and `reply`."
    return _failed(f"{shown_url} answered {status}.", advice, status, text)


def ends_stream(endpoint: Endpoint, event: StreamEvent) -> bool:
    marker, fields = endpoint.done or "[DONE]", _parsed(event.data)
    typed = [fields.get("type"), fields.get("event")] if isinstance(fields, dict) else []
    return marker in [event.data.strip(), event.name, *typed]


def read_whole(endpoint: Endpoint, text: str, content_type: str) -> EndpointReply:
    document = _parsed(text)
    if "html" in content_type and not isinstance(document, dict):
        raise unavailable("The endpoint sent a web page. Check that `endpoint.url` is the agent's API.")
    session = _session(endpoint, [document])
    if endpoint.body is None:
        if status := status_within(document):
            raise _failed("The endpoint reported an error.", _SEE_ITS_LOG, status, text)
        return EndpointReply(_completion(document), session)
    if endpoint.reply is None and "json" not in content_type and not isinstance(document, dict):
        document = text
    return EndpointReply(_step(endpoint, [document]), session)


def read_stream(
    endpoint: Endpoint, events: Sequence[StreamEvent], *, end: StreamEvent | None, mid_event: bool = False
) -> EndpointReply:
    documents = [_parsed(event.data) for event in events]
    for event, document in zip(events, documents, strict=True):
        fields = document if isinstance(document, dict) else {}
        if event.name == "error" or fields.get("error") or fields.get("type") == "error":
            raise _failed(
                "The endpoint's stream reported an error.", _SEE_ITS_LOG, status_within(fields) or 200, event.data
            )
    merged = _merged_chunks(documents) if endpoint.body is None else None
    needs_its_end = endpoint.done or (merged and not merged["choices"][0]["finish_reason"])
    if end is None and (mid_event or needs_its_end):
        raise unavailable("The endpoint's stream broke off before its end.")
    session = _session(endpoint, [*documents, _parsed(end.data) if end else None])
    if merged:
        return EndpointReply(_completion(merged), session)
    if endpoint.reply is None:
        documents = [
            each if isinstance(each, dict) else event.data for event, each in zip(events, documents, strict=True)
        ]
    return EndpointReply(_step(endpoint, documents), session)


def _failed(what: str, advice: str, status: int, text: str) -> CaseFailed:
    """An agent passes on its provider's errors, so they mean what they would from a model."""
    failure, said = failure_passed_on(status, text.encode()), " ".join(text[:300].split()) or "nothing"
    return CaseFailed.of_agent(ModelFailed(failure, f"{what} {_CAUSES.get(failure, advice)} It said: {said}"))


def _step(endpoint: Endpoint, documents: Sequence[Any]) -> Completion:
    try:
        listed = matches(endpoint.tool_calls, documents) if endpoint.tool_calls else []
        calls = read_calls([call for each in listed for call in (each if isinstance(each, list) else [each])])
    except MALFORMED:
        raise unavailable(f"`{endpoint.tool_calls}` does not hold calls with a `name` and `arguments`.") from None
    pieces = matches(endpoint.reply or "", documents)
    if not calls and not pieces:
        path = f"The reply path `{endpoint.reply}` matches nothing" if endpoint.reply else "There is no reply"
        raise unavailable(f"{path}: {outline(endpoint.reply, documents)}. {where_text_is(documents)}")
    if wrong := [piece for piece in pieces if not isinstance(piece, str)]:
        path = f"The reply path `{endpoint.reply}` leads to" if endpoint.reply else "The endpoint sent"
        raise unavailable(f"{path} {described(wrong[0])}, not text. {where_text_is(documents)}")
    return Completion(without_reasoning("".join(pieces)), cut=False, usage=Usage(calls=1), calls=calls)


def _completion(document: Any) -> Completion:
    try:
        return read_completion(document)
    except MALFORMED:
        raise unavailable(
            f"The endpoint sent {described(document)}, not a chat completion. "
            "If it is not OpenAI-compatible, give `endpoint.body` and `endpoint.reply`."
        ) from None


def _merged_chunks(chunks: Sequence[Any]) -> dict[str, Any]:
    """A streamed chat completion as the whole one."""
    text, finish_reason, usage = "", None, None
    calls: dict[int, dict[str, str]] = {}
    try:
        # Events that only keep the connection alive may come between the chunks.
        for chunk in [each for each in chunks if isinstance(each, dict) and "choices" in each] or chunks:
            usage = chunk.get("usage") or usage
            for choice in chunk["choices"][:1]:
                delta, finish_reason = choice.get("delta") or {}, choice.get("finish_reason") or finish_reason
                text += delta.get("content") or ""
                for part in delta.get("tool_calls") or ():
                    call = calls.setdefault(part.get("index", len(calls)), {"id": "", "name": "", "arguments": ""})
                    call["id"] = part.get("id") or call["id"]
                    for field in ("name", "arguments"):
                        call[field] += (part.get("function") or {}).get(field) or ""
    except MALFORMED:
        raise unavailable("The stream is not OpenAI-compatible. Give `endpoint.body` and `endpoint.reply`.") from None
    message = {"content": text, "tool_calls": list(calls.values())}
    return {"choices": [{"message": message, "finish_reason": finish_reason}], "usage": usage}


def _session(endpoint: Endpoint, documents: Sequence[Any]) -> str | int | None:
    found = matches(endpoint.session, documents) if endpoint.session else []
    return None if not found else found[-1] if type(found[-1]) is int else str(found[-1])


def _parsed(text: str) -> Any:
    try:
        return from_json(text.removeprefix("\ufeff"))
    except ValueError:
        return text
