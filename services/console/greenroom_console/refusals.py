"""Turns what went wrong into a page. Our script takes the message from it, and leaves the form as it was typed."""

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import ValidationError
from starlette.exceptions import HTTPException

from greenroom.files import FileRefused
from greenroom_common.api.problems import FieldError, Invalid, Malformed, NotFound, Problem, TooLarge, field_error
from greenroom_console.domain.addresses import url
from greenroom_console.visit import Guest


def explain_refusals(app: FastAPI) -> None:
    for kind in (Problem, ValidationError, RequestValidationError, FileRefused, HTTPException, Exception):
        app.add_exception_handler(kind, _explain)


def _explain(request: Request, error: Exception) -> Response:
    guest, details = Guest(request), _as_problem(error).details
    signed_out = details.status == 401 and not request.url.path.startswith("/sign-in")
    if signed_out and request.method == "GET" and not guest.by_script:
        return guest.go(url("sign-in", next=guest.here))
    return guest.show("problem", details.status, problem=details, signed_out=signed_out)


def _as_problem(error: Exception) -> Problem:
    match error:
        case Problem():
            return error
        case ValidationError() | RequestValidationError():
            return Invalid.fields([field_error(each) for each in error.errors()])
        case FileRefused():
            return Invalid.fields(
                [FieldError(field=each.place, message=each.message, code=each.code) for each in error.problems]
            )
        case HTTPException(status_code=400):
            return Malformed(error.detail)
        case HTTPException(status_code=413):
            return TooLarge(error.detail)
        case HTTPException():
            return NotFound("")
        case _:
            return Problem("Something went wrong on our side. The console's log says what.")
