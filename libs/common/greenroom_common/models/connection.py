"""One endpoint, through the openai SDK. Importing this takes most of a second, so the client does it on a thread."""

from functools import lru_cache
from typing import Any, cast

import aiohttp
import httpx2
import openai
from openai._models import FinalRequestOptions
from pydantic_core import from_json

from greenroom_common import clock
from greenroom_common.models.calls import ModelFailed
from greenroom_common.models.endpoints import Endpoint
from greenroom_common.models.refusals import Refused, Unreachable, retry_after, status_within

REPLY_BYTES = 16_000_000
ERROR_BYTES = 64_000

_NO_LIMIT = httpx2.Limits(max_connections=0)  # aiohttp reads None as 100
_parsed_url = lru_cache(maxsize=256)(httpx2.URL)


class _Sdk(openai.AsyncOpenAI):
    def __init__(self, endpoint: Endpoint, http: httpx2.AsyncClient) -> None:
        # Given no key, the SDK would send the one in the environment.
        super().__init__(base_url=endpoint.root, api_key="none", max_retries=0, timeout=None, http_client=http)
        # It also reads an organisation, a project and custom headers there, which belong with OPENAI_API_KEY.
        ambient = super().default_headers if endpoint.setting == "OPENAI_BASE_URL" else {}
        self._fixed_headers = httpx2.Headers({name: text for name, text in ambient.items() if isinstance(text, str)})
        self._fixed_headers.update({"Content-Type": "application/json", "Accept-Encoding": "identity"})
        self._fixed_headers.update({"User-Agent": self.user_agent, **endpoint.credentials})
        for name in [name for name in self._fixed_headers if name.startswith("x-stainless-")]:
            del self._fixed_headers[name]
        self._platform = "Unknown"  # or every call of the first burst looks it up on a thread

    @property
    def default_headers(self) -> dict[str, str | openai.Omit]:
        return dict(self._fixed_headers)

    def _build_request(self, options: FinalRequestOptions, *, retries_taken: int = 0) -> httpx2.Request:
        """The SDK's own merges the same headers and parses the same URL anew for every call."""
        url, content = _parsed_url(options.url), cast("bytes | None", options.content)
        return httpx2.Request(options.method, url, headers=self._fixed_headers, content=content)


class Connection:
    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        http = openai.DefaultAioHttpClient(
            limits=_NO_LIMIT, timeout=None, follow_redirects=False, event_hooks={"response": [self._raise_refusal]}
        )
        self._sdk = _Sdk(endpoint, http)

    async def send(self, path: str, content: bytes | None = None) -> Any:
        """Posts JSON, or gets if there is none. Returns the parsed reply, which is None if it is not JSON."""
        url = self._endpoint.url(path)
        response: Any  # the SDK's types expect an event stream wherever the body is left unread
        try:
            if content is None:
                response = await self._sdk.get(url, cast_to=httpx2.Response, stream=True)
            else:
                response = await self._sdk.post(url, cast_to=httpx2.Response, content=content, stream=True)
            body = await _read(response, REPLY_BYTES)
        except (openai.APIConnectionError, httpx2.RequestError, httpx2.InvalidURL, aiohttp.ClientError):
            raise Unreachable(self._endpoint.setting) from None
        if len(body) > REPLY_BYTES:
            raise ModelFailed("unavailable", f"The model endpoint's reply is over the limit of {REPLY_BYTES:,} bytes.")
        try:
            reply = from_json(body)
        except ValueError:
            return None
        if status := status_within(reply):
            raise Refused(status, body, self._endpoint.key)
        return reply

    async def close(self) -> None:
        await self._sdk.close()

    async def _raise_refusal(self, response: httpx2.Response) -> None:
        """Comes before the SDK, which would read an error's body whatever its size."""
        if response.status_code >= 300:
            wait = retry_after(response.headers, clock.now())
            raise Refused(response.status_code, await _read(response, ERROR_BYTES), self._endpoint.key, wait)


async def _read(response: httpx2.Response, limit: int) -> bytes:
    """Stops at the first chunk beyond the limit."""
    chunks, size = [], 0
    try:
        async for chunk in response.aiter_bytes():
            chunks.append(chunk)
            if (size := size + len(chunk)) > limit:
                break
    finally:
        await response.aclose()
    return b"".join(chunks)
