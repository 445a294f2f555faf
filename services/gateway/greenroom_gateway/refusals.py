"""Turns the framework's own refusals into problems that name the field and the limit."""

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from greenroom_common.api import problems
from greenroom_common.web import problem_response


def explain_refusals(app: FastAPI) -> None:
    @app.exception_handler(RequestValidationError)
    async def invalid(_: Request, error: RequestValidationError) -> Response:
        if isinstance(error.body, bytes):
            return problem_response(problems.Malformed("Send the body with `Content-Type: application/json`."))
        errors = [problems.field_error(each, skip=1) for each in error.errors()[:1000]]
        return problem_response(problems.Invalid.fields(errors))

    @app.exception_handler(HTTPException)
    async def refused(request: Request, error: HTTPException) -> Response:
        problem: problems.Problem
        match error.status_code:
            case 404:
                problem = problems.NotFound("There is no such path. /openapi.json lists them.")
            case 405:
                problem = problems.MethodNotAllowed(f"This path does not take {request.method}.")
            case _:
                problem = problems.Malformed(error.detail)
        return problem_response(problem, dict(error.headers or {}))
