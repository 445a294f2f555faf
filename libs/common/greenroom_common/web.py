"""What every HTTP server of ours shares: problem replies, telemetry, and serving itself."""

import asyncio
import logging
import socket
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from typing import Any

import uvicorn
from fastapi import FastAPI, Request, Response
from pymongo.errors import PyMongoError
from starlette.types import ASGIApp, Scope

from greenroom_common.api.problems import Problem, Unavailable
from greenroom_common.storage.mongo import is_outage

log = logging.getLogger(__name__)

PROBLEM_JSON = "application/problem+json"
# Longer than any client keeps a connection, so that a request never meets one that is closing.
KEEP_ALIVE_SECONDS = 75
_PROBES = {"/healthz", "/readyz"}


def problem_response(problem: Problem, headers: dict[str, str] | None = None) -> Response:
    details = problem.details
    if details.status == 401:
        headers = {"WWW-Authenticate": "Bearer"}
    if details.retry_after is not None:
        headers = {"Retry-After": str(details.retry_after)}
    return Response(details.model_dump_json(exclude_none=True), details.status, headers, PROBLEM_JSON)


def application(*, observed: bool = True, **options: Any) -> FastAPI:
    def unobserved(scope: Scope) -> bool:
        return not observed or scope["path"] in _PROBES

    app = FastAPI(
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        # FastAPI's own log records quote the input that it refused.
        telemetry={"exclude": unobserved, "operation_spans": False, "logs": False, "auto_configure": False},
        **options,
    )

    @app.exception_handler(Problem)
    async def expected(_: Request, problem: Problem) -> Response:
        return problem_response(problem)

    @app.exception_handler(PyMongoError)
    async def storage(_: Request, error: PyMongoError) -> Response:
        if not is_outage(error):
            raise error
        log.warning("MongoDB is unavailable: %s", error)
        return problem_response(Unavailable("Storage is unavailable. The request may have taken effect."))

    @app.exception_handler(Exception)
    async def unexpected(_: Request, __: Exception) -> Response:
        return problem_response(Problem("Something went wrong on our side. The service's log says what."))

    return app


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """The process decides what a signal means."""
        yield


@asynccontextmanager
async def serving(app: ASGIApp, listener: socket.socket, grace_seconds: int = 5) -> AsyncIterator[None]:
    config = uvicorn.Config(
        app,
        log_config=None,
        access_log=False,
        server_header=False,
        lifespan="off",
        ws="none",
        timeout_keep_alive=KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=grace_seconds,
    )
    server = _Server(config)
    task = asyncio.create_task(server.serve([listener]))
    try:
        yield
    finally:
        server.should_exit = True
        await task
