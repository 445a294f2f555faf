"""Every operation declares the role that it needs, and the caller is checked before the body is read."""

from collections.abc import Callable, Coroutine
from typing import Any

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.routing import APIRoute
from pydantic_core import from_json
from starlette.requests import ClientDisconnect

from greenroom_common.api.problems import FieldError, Malformed, TooLarge, Unauthenticated
from greenroom_gateway.domain.access import Need, require

ROLE = "x-role"
BODY_LIMIT = "x-max-body-bytes"
# Holds the largest test even from an encoder that escapes each character, at 12 bytes for an emoji.
BODY_BYTES = 32 * 2**20
LARGE_BODY_BYTES = 64 * 2**20
BYTES_FOR_EACH_VALUE = 128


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
            scheme, _, credential = request.headers.get("authorization", "").partition(" ")
            if scheme.lower() != "bearer" or not credential.strip():
                raise Unauthenticated("Send an API key as `Authorization: Bearer KEY`.")
            request.state.caller = await request.app.state.gateway.accounts.identify(credential.strip())
            require(request.state.caller, need)
            return await handle(_ReadRequest(request, await _body(request, limit)))

        return guarded


def new_router(tag: str) -> APIRouter:
    return APIRouter(prefix="/v1", tags=[tag], route_class=_GuardedRoute)
