"""The port between the gateway and the services, as authenticated HTTP."""

import hmac
from collections.abc import Callable
from typing import cast

import aiohttp
import fastapi
from pydantic import ValidationError

from greenroom_common import telemetry, web
from greenroom_common.api.problems import NotFound, Problem, ProblemDetails, Unauthenticated, Unavailable
from greenroom_common.dispatch import Handlers
from greenroom_common.requests.base import Request, reply_codec
from greenroom_common.storage.documents import encode

REQUEST_SECONDS = 1000


def internal_app(handlers: Handlers, key: str) -> fastapi.FastAPI:
    app = web.application(openapi_url=None)
    kinds = {kind.__name__: kind for kind in handlers}
    credential = f"Bearer {key}".encode()

    @app.post("/internal/{name}")
    async def answer(name: str, call: fastapi.Request) -> fastapi.Response:
        if not hmac.compare_digest(call.headers.get("authorization", "").encode(), credential):
            raise Unauthenticated("Only the gateway may call this service.")
        if name not in kinds:
            raise NotFound(f"This service does not answer {name}.")
        kind = kinds[name]
        reply = await handlers[kind](kind.model_validate_json(await call.body()))
        return fastapi.Response(reply_codec(kind).dump_json(reply), media_type="application/json")

    return app


class HttpServices:
    def __init__(self, url_of: Callable[[str], str], key: str) -> None:
        self._url_of = url_of
        self._session = aiohttp.ClientSession(
            headers={"Authorization": f"Bearer {key}"},
            connector=aiohttp.TCPConnector(limit=0),
            timeout=aiohttp.ClientTimeout(total=REQUEST_SECONDS, sock_connect=5),
        )

    async def ask[Reply](self, request: Request[Reply]) -> Reply:
        kind = type(request)
        base = self._url_of(kind.service)
        trace = telemetry.current_trace()
        try:
            async with self._session.post(
                f"{base}/internal/{kind.__name__}",
                data=encode(request),
                headers={"traceparent": trace} if trace else None,
            ) as response:
                body = await response.read()
        except (aiohttp.ClientError, TimeoutError) as error:
            raise Unavailable(f"The {kind.service} service did not answer. Try again.") from error
        if response.ok:
            return cast(Reply, reply_codec(kind).validate_json(body, extra="ignore"))
        if response.status == Unauthenticated.status:
            raise Unavailable(f"The {kind.service} service and the gateway differ in GREENROOM_INTERNAL_KEY.")
        try:
            details = ProblemDetails.model_validate_json(body, extra="ignore")
        except ValidationError:
            # A proxy has answered in the service's place.
            raise Unavailable(f"The {kind.service} service did not answer ({response.status}). Try again.") from None
        raise Problem.from_details(details)

    async def close(self) -> None:
        await self._session.close()
