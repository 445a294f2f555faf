"""HTTP for the client: typed replies, problems as exceptions, paging, and retries that are safe."""

import copy
import secrets
import time
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from typing import Any, Self, cast
from urllib.parse import quote

import httpx2
from pydantic import BaseModel, TypeAdapter, ValidationError

from greenroom_common.api.addresses import THIS_MACHINE
from greenroom_common.api.paging import MOST_ITEMS, Page
from greenroom_common.api.problems import Problem, ProblemDetails, TooManyRequests, Unavailable

RETRY_PAUSES = (0.2, 1.0, 3.0)
RATE_LIMIT_PATIENCE_SECONDS = 300
_PASSING_STATUSES = {502, 503, 504}


def path(*steps: str | int) -> str:
    return "/v1/" + "/".join(quote(str(step), safe="") for step in steps)


def once(idempotency_key: str | None) -> dict[str, str]:
    """Every creating request carries a key, so that trying it again is safe."""
    return {"Idempotency-Key": idempotency_key or secrets.token_hex(16)}


def if_match(version: int | None) -> dict[str, str]:
    return {"If-Match": "*" if version is None else f'"{version}"'}


def _bearer(credential: str) -> dict[str, str]:
    return {"Authorization": f"Bearer {credential.strip()}"}


reader: Callable[[Any], TypeAdapter[Any]] = cache(TypeAdapter)


class _PatientClient(httpx2.Client):
    """Waits as long as a 429 asks. Such a request had no effect, so any may be sent again, a stream's too."""

    def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        patience = RATE_LIMIT_PATIENCE_SECONDS
        while True:
            response = super().send(request, **options)
            if response.status_code != TooManyRequests.status:
                return response
            asked = response.headers.get("Retry-After", "")
            pause = max(1, int(asked)) if asked.isdecimal() else 1
            if pause > patience:
                return response
            response.close()
            time.sleep(pause)
            patience -= pause


class Transport:
    def __init__(self, url: str, credential: str) -> None:
        self.url = url.rstrip("/").removesuffix("/v1")
        self.identity = _bearer(credential)
        self.http = _PatientClient(
            base_url=self.url,
            timeout=httpx2.Timeout(1000, connect=10),
            # A proxy from the environment cannot reach this machine's own stack.
            trust_env=httpx2.URL(self.url).host not in THIS_MACHINE,
        )

    def acting_as(self, credential: str) -> Self:
        """Another caller on the same connections."""
        other = copy.copy(self)
        other.identity = _bearer(credential)
        return other

    def call[Reply](
        self,
        kind: type[Reply],
        method: str,
        url: str,
        /,
        body: BaseModel | None = None,
        headers: Mapping[str, str] | None = None,
        **query: Any,
    ) -> Reply:
        response = self.send(method, url, body, headers, **query)
        try:
            # A newer server may send fields that this client does not know.
            return cast(Reply, reader(kind).validate_json(response.content, extra="ignore"))
        except ValidationError as error:
            raise Unavailable(f"{self.url} did not answer like a Greenroom gateway.") from error

    def pages[Reply](self, kind: type[Reply], url: str, /, **query: Any) -> Iterator[Reply]:
        cursor = None
        while True:
            page = self.call(Page[kind], "GET", url, limit=MOST_ITEMS, cursor=cursor, **query)  # type: ignore[valid-type]
            yield from page.items
            if not (cursor := page.next_cursor):
                return

    def send(
        self,
        method: str,
        url: str,
        body: BaseModel | None = None,
        headers: Mapping[str, str] | None = None,
        **query: Any,
    ) -> httpx2.Response:
        request = self.http.build_request(
            method,
            url,
            content=body.model_dump_json() if body else None,
            headers={"Content-Type": "application/json", **self.identity, **(headers or {})},
            params={name: value for name, value in query.items() if value is not None},
        )
        repeatable = method == "GET" or "Idempotency-Key" in request.headers
        for pause in RETRY_PAUSES if repeatable else ():
            try:
                return self._send(request)
            except Problem as problem:
                if problem.details.status not in _PASSING_STATUSES:
                    raise
                time.sleep(pause)
        return self._send(request)

    def check(self, response: httpx2.Response) -> httpx2.Response:
        if response.is_success:
            return response
        try:
            details = ProblemDetails.model_validate_json(response.read(), extra="ignore")
        except ValidationError:
            status = response.status_code
            raise Unavailable(f"{self.url} answered {status}, and not like a Greenroom gateway.") from None
        raise Problem.from_details(details)

    def _send(self, request: httpx2.Request) -> httpx2.Response:
        try:
            return self.check(self.http.send(request))
        except httpx2.TransportError as error:
            raise Unavailable(f"{self.url} cannot be reached: {error}") from error
