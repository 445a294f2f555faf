import asyncio
import re
from collections.abc import AsyncIterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import httpx2
from pydantic_core import to_json
from tenacity import AsyncRetrying, RetryCallState, retry_if_exception_type, stop_after_attempt, wait_random_exponential

from greenroom_common import clock
from greenroom_common.api.endpoints import Endpoint
from greenroom_common.digests import digest
from greenroom_common.egress.client import why_unreachable
from greenroom_common.meter.charges import FREE
from greenroom_common.models.calls import ChatMessage, Completion
from greenroom_common.models.refusals import retry_after
from greenroom_executor.domain import endpoint_replies as replies
from greenroom_executor.domain.endpoint_replies import EndpointReply
from greenroom_executor.domain.endpoint_requests import request_json, request_url, require_context_reaches
from greenroom_executor.domain.event_stream import EventStream, StreamEvent
from greenroom_executor.domain.replies import CaseFailed, unavailable
from greenroom_executor.scene import Scene

ATTEMPTS = 4
# These say that the turn was not taken, so sending it again cannot put it in a session twice.
_NOT_TAKEN = {429, 503}
LONGEST_PAUSE_SECONDS = 30
_BACK_OFF = wait_random_exponential(1, min=0.5, max=8)
_OPENS_A_STREAM = re.compile(rb"\s*(data|event|id|retry)?:")


class _Busy(CaseFailed):
    def __init__(self, failure: CaseFailed, seconds: float | None) -> None:
        super().__init__(failure.reason, failure.detail)
        self.seconds = min(seconds or 0, LONGEST_PAUSE_SECONDS)


def _pause(state: RetryCallState) -> float:
    busy = state.outcome.exception() if state.outcome else None
    return max(_BACK_OFF(state), busy.seconds if isinstance(busy, _Busy) else 0)


class ExternalAgent:
    def __init__(self, scene: Scene, endpoint: Endpoint) -> None:
        self._scene = scene
        self._endpoint = endpoint
        self._url = request_url(endpoint)
        self._shown_url = self._url.partition("?")[0]
        self._http = scene.infrastructure.egress.client("tenant")
        if endpoint.session is None:
            scene.progress.session = f"greenroom-{digest(scene.case_id)}"

    async def step(
        self, chat: Sequence[ChatMessage], functions: Sequence[Mapping[str, Any]], seconds: float
    ) -> Completion:
        scene, endpoint, progress = self._scene, self._endpoint, self._scene.progress
        self._require_memory()
        body = to_json(request_json(endpoint, chat, functions, scene.model, progress.session))
        headers = await self._headers()
        record = await scene.admit("agent", "endpoint", FREE)
        try:
            async with asyncio.timeout(seconds):
                reply = await self._deliver(body, headers)
        except TimeoutError:
            detail = (
                f"{self._shown_url} gave no reply in {scene.reply_seconds:g} s, which is the run's `reply_seconds`."
            )
            raise CaseFailed("timeout", detail) from None
        except CaseFailed as failure:
            raise CaseFailed(failure.reason, scene.credentials.redact(failure.detail)) from None
        progress.session = progress.session if reply.session in {None, ""} else reply.session
        # A stream can cut a secret in two, so what was joined is looked through again.
        redact = scene.credentials.redact
        calls = [replace(call, arguments=redact(call.arguments)) for call in reply.step.calls]
        return replace(reply.step, usage=record(reply.step.usage), text=redact(reply.step.text), calls=calls)

    def _require_memory(self) -> None:
        endpoint, progress = self._endpoint, self._scene.progress
        if endpoint.session and progress.replies and progress.session is None:
            raise unavailable(f"The session path `{endpoint.session}` matched nothing in the endpoint's reply.")
        require_context_reaches(
            endpoint,
            scripted=len(self._scene.script.conversation),
            replies=progress.replies,
            remembers="$session" in endpoint.placeholders,
        )

    async def _headers(self) -> dict[str, str]:
        progress = self._scene.progress
        accept = "text/event-stream" if self._endpoint.stream else "application/json, text/event-stream, */*"
        headers = {"content-type": "application/json", "accept": accept}
        if progress.cookies:
            headers["cookie"] = "; ".join(f"{name}={value}" for name, value in progress.cookies.items())
        for name, value in (await self._scene.credentials.headers(self._url, self._endpoint.headers)).items():
            if value != "$session":
                headers[name.lower()] = value
            elif progress.session is not None:
                session = str(progress.session).strip()
                if not (session.isascii() and session.isprintable()):
                    raise unavailable("The endpoint gave out a session id that does not fit in a header.")
                headers[name.lower()] = session
        return headers

    async def _deliver(self, body: bytes, headers: Mapping[str, str]) -> EndpointReply:
        journal = self._scene.journal
        if self._endpoint.acts == "for_real":
            await journal.commit_intent("a turn to an agent that acts for real")
            return await self._send(body, headers)
        retrying = AsyncRetrying(
            retry=retry_if_exception_type(_Busy),
            wait=_pause,
            stop=stop_after_attempt(ATTEMPTS),
            reraise=True,
        )
        async with journal.interruptible():
            return await retrying(self._send, body, headers)

    async def _send(self, body: bytes, headers: Mapping[str, str]) -> EndpointReply:
        try:
            async with self._http.stream("POST", self._url, content=body, headers=headers) as response:
                self._keep_cookies(response)
                return await self._read(response)
        except (httpx2.HTTPError, httpx2.InvalidURL) as error:
            unreached = isinstance(error, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.InvalidURL)
            advice = " Check `endpoint.url`, and that the agent is running." if unreached else ""
            raise unavailable(f"{self._shown_url}: {why_unreachable(error)}.{advice}") from None

    def _keep_cookies(self, response: httpx2.Response) -> None:
        """They are saved with the progress, so one that echoes a secret is left out."""
        for cookie in response.cookies.jar:
            pair = f"{cookie.name}={cookie.value}"
            if pair.isascii() and self._scene.credentials.redact(pair) == pair:
                self._scene.progress.cookies[cookie.name] = cookie.value or ""

    async def _read(self, response: httpx2.Response) -> EndpointReply:
        content_type = response.headers.get("content-type", "").lower()
        if response.is_success and "text/event-stream" in content_type:
            return await self._read_stream(response.aiter_bytes())
        content = await response.aread()
        if response.is_success and self._endpoint.stream and _OPENS_A_STREAM.match(content):
            return await self._read_stream(response.aiter_bytes())  # events under another content type
        text = self._scene.credentials.redact(response.text)
        if response.is_success:
            return replies.read_whole(self._endpoint, text, content_type)
        location = response.headers.get("location") if response.is_redirect else None
        failure = replies.refusal(self._endpoint, self._shown_url, response.status_code, text, location)
        if response.status_code in _NOT_TAKEN and failure.reason == "agent_unavailable":
            raise _Busy(failure, retry_after(response.headers, clock.now()))
        raise failure

    async def _read_stream(self, chunks: AsyncIterator[bytes]) -> EndpointReply:
        stream = EventStream()
        events: list[StreamEvent] = []
        async for chunk in chunks:
            for event in map(self._redacted, stream.feed(chunk)):
                if replies.ends_stream(self._endpoint, event):
                    return replies.read_stream(self._endpoint, events, end=event)
                events.append(event)
        last = stream.unfinished()
        end = self._redacted(last) if last and replies.ends_stream(self._endpoint, last) else None
        return replies.read_stream(self._endpoint, events, end=end, mid_event=last is not None)

    def _redacted(self, event: StreamEvent) -> StreamEvent:
        return replace(event, data=self._scene.credentials.redact(event.data))
