"""One model at its endpoint, with what this process has learnt about it."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import batched
from typing import Any

from pydantic_core import to_json

from greenroom_common.api.outcomes import NO_USAGE, Usage
from greenroom_common.models import ollama
from greenroom_common.models.adapting import request_for, tokens_wanted
from greenroom_common.models.calls import Completion, ModelCall, ModelFailed
from greenroom_common.models.chat_completions import MALFORMED
from greenroom_common.models.connection import Connection
from greenroom_common.models.deadline import Deadline
from greenroom_common.models.embeddings import TEXTS_A_REQUEST, read_embeddings
from greenroom_common.models.quirks import Quirk, Quirks, quirk_shown
from greenroom_common.models.refusals import Refused
from greenroom_common.models.retries import with_retries
from greenroom_common.models.throttle import Sleep, Throttle

_OF_API: dict[str, Quirks] = {"responses": frozenset({"responses_api"}), "ollama": frozenset({"ollama_api"})}


class _Adapt(Exception):
    def __init__(self, quirk: Quirk) -> None:
        self.quirk: Quirk = quirk


class ServedModel:
    def __init__(self, name: str, api: str, connection: Connection, throttle: Throttle, sleep: Sleep) -> None:
        self.throttle = throttle
        self._name = name
        self._connection = connection
        self._sleep = sleep
        self._quirks = _OF_API.get(api, frozenset())
        self._crowded_from = math.inf
        """Calls of this size leave no room for their token limit. Smaller ones keep it."""

    async def complete(self, call: ModelCall, deadline: Deadline) -> tuple[Completion, Any]:
        """Returns the completion and the reply it was read from. Each round allows for one more quirk, so they end."""
        quirks, spent = self._quirks, NO_USAGE
        if self._crowded_from < math.inf and tokens_wanted(call) >= self._crowded_from:
            quirks |= {"no_token_limit"}
        while True:
            try:
                reply, read = await self._ask(call, quirks, deadline)
            except _Adapt as refused:
                quirks |= self._quirks | {refused.quirk}
                continue
            completion = _read(read, reply, "a chat completion")
            spent += completion.usage
            self._remember(call, quirks | {"reasons"} if completion.reasoned else quirks)
            lacked_room = completion.cut and completion.reasoned and call.max_tokens and "reasons" not in quirks
            doubted = reply.get("system_fingerprint") == ollama.FINGERPRINT and await self._may_be_cut(call, completion)
            if not (lacked_room or (doubted and "ollama_api" not in quirks)):
                return (completion if spent is completion.usage else replace(completion, usage=spent)), reply
            quirks |= self._quirks

    async def embed(self, texts: Sequence[str], deadline: Deadline) -> tuple[list[list[float]], Usage]:
        vectors, spent = [], NO_USAGE
        for some in batched(texts, TEXTS_A_REQUEST, strict=False):
            more, usage = await self._embed(some, deadline)
            vectors += more
            spent += usage
        return vectors, spent

    async def _embed(self, texts: Sequence[str], deadline: Deadline) -> tuple[list[list[float]], Usage]:
        content = to_json({"model": self._name, "input": texts, "encoding_format": "float"})
        reply = await with_retries(lambda: self._send("/embeddings", content, deadline), self._sleep)
        return _read(lambda listed: read_embeddings(listed, len(texts)), reply, "one embedding for each text")

    async def _ask(
        self, call: ModelCall, quirks: Quirks, deadline: Deadline
    ) -> tuple[Any, Callable[[Any], Completion]]:
        path, body, read = request_for(call, self._name, quirks)
        content = to_json(body)

        async def attempt() -> Any:
            try:
                return await self._send(path, content, deadline)
            except Refused as refusal:
                if quirk := quirk_shown(refusal, call, quirks):
                    raise _Adapt(quirk) from None
                raise

        return await with_retries(attempt, self._sleep), read

    async def _send(self, path: str, content: bytes, deadline: Deadline) -> Any:
        throttle = self.throttle
        if not throttle.enter_at_once():
            await deadline.wait(throttle.enter)
        sent_in_round = throttle.round
        try:
            reply = await self._connection.send(path, content)
        except Refused as refusal:
            if refusal.asks_to_slow_down:
                if (wait := refusal.retry_after) and wait > deadline.patience:
                    raise ModelFailed("unavailable", f"{refusal.detail} It asks to wait {wait:,.0f} s.") from None
                throttle.slow_down(sent_in_round, wait)
            raise
        else:
            throttle.succeeded(sent_in_round)
            return reply
        finally:
            throttle.leave()

    def _remember(self, call: ModelCall, quirks: Quirks) -> None:
        """Only what led to a reply is kept, so that a misread error cannot change later calls."""
        if "no_token_limit" in quirks and call.max_tokens:
            self._crowded_from = min(self._crowded_from, tokens_wanted(call))
        if not quirks <= self._quirks:
            self._quirks |= quirks - {"no_token_limit"}

    async def _may_be_cut(self, call: ModelCall, completion: Completion) -> bool:
        """For a reply from Ollama's compatible API. If so, its own API is the one to ask, now and from now on."""
        context = None if "no_ollama_api" in self._quirks else await self._ollama_context()
        if context is not None:
            self._quirks |= {"ollama_api"}
            return not ollama.surely_whole(call, completion.usage, context)
        self._quirks |= {"no_ollama_api"}
        if ollama.surely_cut(call, completion.usage):
            detail = f"Ollama read only {completion.usage.input_tokens:,} tokens of the prompt."
            raise ModelFailed("context_too_long", f"{detail} Raise its OLLAMA_CONTEXT_LENGTH.")
        return False

    async def _ollama_context(self) -> int | None:
        """None where a gateway passes on only the compatible API."""
        try:
            return ollama.context_of(
                self._name, await with_retries(lambda: self._connection.send("/api/ps"), self._sleep)
            )
        except Refused as refusal:
            if refusal.may_pass or refusal.asks_to_slow_down:
                raise
            return None
        except MALFORMED:
            return None


def _read[Read](read: Callable[[Any], Read], reply: Any, expected: str) -> Read:
    try:
        return read(reply)
    except MALFORMED:
        raise ModelFailed("unavailable", f"The model endpoint's reply is not {expected}.") from None
