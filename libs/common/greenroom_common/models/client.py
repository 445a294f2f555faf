"""The one way in which any service calls a model."""

import asyncio
from typing import TYPE_CHECKING, Any

from opentelemetry.trace import SpanKind
from pydantic_core import from_json
from tenacity import AsyncRetrying, retry_if_exception_type, stop_after_attempt, wait_random_exponential

from greenroom_common import telemetry
from greenroom_common.models.calls import Completion, ModelCall, ModelFailed
from greenroom_common.models.chat_completions import MALFORMED, read_completion, request_body
from greenroom_common.settings import Settings

if TYPE_CHECKING:
    from openai import AsyncOpenAI

ATTEMPTS = 4
_TOO_LONG = ("context_length_exceeded", "maximum context length", "exceed_context_size_error")


class _Passing(ModelFailed):
    """A failure that another try may not meet."""


class ModelClient:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._sdk: AsyncOpenAI | None = None

    async def complete(self, call: ModelCall) -> Completion:
        attributes = {"gen_ai.operation.name": "chat", "gen_ai.request.model": call.model}
        retrying = AsyncRetrying(
            retry=retry_if_exception_type(_Passing),
            wait=wait_random_exponential(0.5, max=8),
            stop=stop_after_attempt(ATTEMPTS),
            reraise=True,
        )
        with telemetry.span(f"chat {call.model}", attributes=attributes, kind=SpanKind.CLIENT):
            try:
                async with asyncio.timeout(call.seconds):
                    return _completion(await retrying(self._post, request_body(call)))
            except TimeoutError:
                raise ModelFailed("timeout", f"{call.model} gave no reply in {call.seconds:g} s.") from None

    async def close(self) -> None:
        if self._sdk:
            await self._sdk.close()

    async def _post(self, body: dict[str, Any]) -> bytes:
        import openai  # takes most of a second, which only processes that call a model should pay

        settings = self._settings
        if not settings.has_model_endpoint:
            raise ModelFailed("unavailable", "No model endpoint is set. Set OPENAI_BASE_URL and OPENAI_API_KEY.")
        if self._sdk is None:
            self._sdk = openai.AsyncOpenAI(
                base_url=settings.model_url,
                api_key=settings.openai_api_key.get_secret_value() if settings.openai_api_key else "none",
                max_retries=0,
                timeout=None,
                http_client=openai.DefaultAioHttpClient(),
            )
        try:
            return await self._sdk.post("/chat/completions", cast_to=bytes, body=body)
        except openai.APIStatusError as error:
            raise _refusal(error.status_code, error.response.text.replace(self._sdk.api_key, "…")) from None
        except openai.APIConnectionError:
            raise _Passing("unavailable", "The model endpoint in OPENAI_BASE_URL cannot be reached.") from None


def _refusal(status: int, text: str) -> ModelFailed:
    detail = f"The model endpoint answered {status}: {text[:500]}"
    if "insufficient_quota" in text:
        return ModelFailed("credits_exhausted", detail)
    if any(sign in text for sign in _TOO_LONG):
        return ModelFailed("context_too_long", detail)
    return (_Passing if status in {408, 409, 429} or status >= 500 else ModelFailed)("unavailable", detail)


def _completion(raw: bytes) -> Completion:
    try:
        return read_completion(from_json(raw))
    except MALFORMED:
        raise ModelFailed("unavailable", "The model endpoint's reply is not a chat completion.") from None
