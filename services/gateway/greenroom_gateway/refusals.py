"""Turns the framework's own refusals into problems that name the field and the limit."""

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.routing import Match

from greenroom_common.api import problems
from greenroom_common.web import problem_response

_METHODS = ("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE")


def explain_refusals(app: FastAPI) -> None:
    @app.exception_handler(RequestValidationError)
    async def invalid(_: Request, error: RequestValidationError) -> Response:
        if isinstance(error.body, bytes):
            return problem_response(problems.Malformed("Send the body with `Content-Type: application/json`."))
        found = error.errors()
        # A location starts with the part of the request, which is named only if the whole of it is at fault.
        errors = [problems.field_error(each, skip=1) for each in found[: problems.MOST_FIELD_ERRORS]]
        errors = [each.model_copy(update={"field": each.field or "body"}) for each in errors]
        return problem_response(problems.Invalid.fields(errors, unlisted=len(found) - len(errors)))

    @app.exception_handler(HTTPException)
    async def refused(request: Request, error: HTTPException) -> Response:
        problem: problems.Problem
        headers = dict(error.headers or {})
        match error.status_code:
            case 404:
                problem = problems.NotFound("There is no such path. /openapi.json lists them.")
            case 405:
                problem = problems.MethodNotAllowed(f"This path does not take {request.method}.")
                headers["Allow"] = ", ".join(method for method in _METHODS if _takes(request, method))
            case _:
                problem = problems.Malformed(error.detail)
        return problem_response(problem, headers)


def _takes(request: Request, method: str) -> bool:
    """The framework's own `Allow` lists the methods of only the first route with this path."""
    scope = {**request.scope, "method": "GET" if method == "HEAD" else method}
    return any(route.matches(scope)[0] is Match.FULL for route in request.app.routes)
