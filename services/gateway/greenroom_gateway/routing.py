"""The way of every request: identity, rate, audit, role, and only then the body."""

import time
from collections.abc import Callable, Coroutine
from typing import Any

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.routing import APIRoute
from pydantic_core import from_json
from starlette.requests import ClientDisconnect
from starlette.responses import StreamingResponse

from greenroom_common.api.problems import FieldError, Malformed, TooLarge
from greenroom_gateway.context import Gateway
from greenroom_gateway.domain.access import Need, require
from greenroom_gateway.rechecking import while_allowed

ROLE = "x-role"
BODY_LIMIT = "x-max-body-bytes"
# Holds the largest test even from an encoder that escapes each character, at 12 bytes for an emoji.
BODY_BYTES = 32 * 2**20
LARGE_BODY_BYTES = 64 * 2**20
BYTES_FOR_EACH_VALUE = 128
_READING = {"GET", "HEAD"}


def needs(role: Need, *, large: bool = False) -> dict[str, Any]:
    """A route's options. `large` is for bodies that hold an agent's knowledge or many tests."""
    return {"openapi_extra": {ROLE: role, BODY_LIMIT: LARGE_BODY_BYTES if large else BODY_BYTES}}


class _ReadRequest(Request):
    def __init__(self, request: Request, body: bytes) -> None:
        super().__init__(request.scope, request.receive)
        self._body = body

    async def json(self) -> Any:
        """Unlike the standard parser, this refuses deep nesting, NaN and half surrogate pairs."""
        try:
            return from_json(self._body, allow_inf_nan=False)
        except ValueError as error:
            # FastAPI lets only an HTTPException out of reading a body.
            raise HTTPException(Malformed.status, f"The body is not valid JSON: {error}.") from None


async def _body(request: Request, limit: int) -> bytes:
    """The framework's own limit answers in plain text, and does not say what the limit is."""
    body, declared = bytearray(), int(request.headers.get("content-length", 0))
    if declared <= limit:
        try:
            async for chunk in request.stream():
                body += chunk
                if len(body) > limit:
                    break
        except ClientDisconnect:
            raise Malformed("The connection closed before the body's end.") from None
    if max(declared, len(body)) > limit:
        raise _too_large(f"The body is larger than {limit:,} bytes", limit)
    whole, most = bytes(body), limit // BYTES_FOR_EACH_VALUE
    if _has_more_values(whole, most):
        raise _too_large(f"The body holds more than {most:,} JSON values", most)
    return whole


def _has_more_values(body: bytes, most: int) -> bool:
    """Counted before parsing: two bytes can become an object and an error, and millions of those take gigabytes."""
    if len(body) <= most:
        return False
    unescaped = body.replace(b"\\\\", b"").replace(b'\\"', b"")
    # A value and its name have at most four quotes, so a body with more is past the limit anyway.
    outside_strings = b"".join(unescaped.split(b'"', 4 * most + 4)[::2])
    return sum(map(outside_strings.count, b",[{")) > most


def _too_large(message: str, limit: int) -> TooLarge:
    return TooLarge(f"{message}.", errors=[FieldError(field="body", message=message, limit=limit)])


class _GuardedRoute(APIRoute):
    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle, declared = super().get_route_handler(), self.openapi_extra or {}
        need, limit = declared[ROLE], declared[BODY_LIMIT]

        async def guarded(request: Request) -> Response:
            gateway: Gateway = request.app.state.gateway
            authorization = request.headers.get("authorization", "")
            caller = request.state.caller = await gateway.identity.identify(authorization)
            gateway.rate.admit(caller, time.monotonic())

            async def act() -> Response:
                require(caller, need)
                return await handle(_ReadRequest(request, await _body(request, limit)))

            async def recheck() -> None:
                require(await gateway.identity.identify(authorization), need)

            if request.method not in _READING:
                return await gateway.audit.recording(caller, self.name, request.path_params, act)
            response = await act()
            if isinstance(response, StreamingResponse):
                response.body_iterator = while_allowed(response.body_iterator, recheck)
            return response

        return guarded


def new_router(tag: str) -> APIRouter:
    return APIRouter(prefix="/v1", tags=[tag], route_class=_GuardedRoute)
