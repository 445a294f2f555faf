"""Expected errors. Each knows its HTTP status and travels as an RFC 9457 problem."""

from collections.abc import Iterable, Mapping, Sequence
from http import HTTPStatus
from typing import Any, ClassVar

from greenroom_common.api.base import Shape

MOST_FIELD_ERRORS = 100
_LIMIT_KEYS = ("max_length", "min_length", "le", "ge", "lt", "gt")
_PLAIN_MESSAGES = {
    "extra_forbidden": "Unknown field",
    "missing": "Required",
    "model_attributes_type": "Input should be an object",
    "model_type": "Input should be an object",
}


class FieldError(Shape):
    field: str
    """Where in the request, such as `conversation[2].text`."""
    message: str
    limit: int | float | None = None
    code: str | None = None
    """For a frontend that has its own words for this fault. `empty`: a text that must be filled in."""


class ProblemDetails(Shape):
    type: str
    title: str
    status: int
    detail: str
    errors: list[FieldError] = []
    active_run: str | None = None
    """With `run-active`: the run that is in the way."""
    same_request: bool | None = None
    """With `run-active`: whether that run was started by an identical request."""
    test_id: str | None = None
    """When an answer has been saved before: its test."""
    text_only: list[dict[str, str]] | None = None
    """When a branch cannot be saved: messages to start from, to be sent back as `conversation`."""
    retry_after: int | None = None
    """With `too-many-requests`: the seconds to wait, as in the `Retry-After` header."""


class Problem(Exception):
    status: ClassVar[int] = 500
    code: ClassVar[str] = "internal"

    def __init__(self, detail: str, **members: Any) -> None:
        super().__init__(detail)
        self.details = ProblemDetails(
            type=f"urn:greenroom:problem:{self.code}",
            title=HTTPStatus(self.status).phrase,
            status=self.status,
            detail=detail,
            **members,
        )

    @staticmethod
    def from_details(details: ProblemDetails) -> Problem:
        code = details.type.rpartition(":")[2]
        kind = next((kind for kind in Problem.__subclasses__() if kind.code == code), Problem)
        problem = kind(details.detail)
        problem.details = details
        return problem


class Malformed(Problem):
    status, code = 400, "malformed"


class Unauthenticated(Problem):
    status, code = 401, "unauthenticated"


class Exhausted(Problem):
    status, code = 402, "exhausted"


class Forbidden(Problem):
    status, code = 403, "forbidden"


class NotFound(Problem):
    status, code = 404, "not-found"


class MethodNotAllowed(Problem):
    status, code = 405, "method-not-allowed"


class Conflict(Problem):
    status, code = 409, "conflict"


class RunActive(Problem):
    status, code = 409, "run-active"


class EditedMeanwhile(Problem):
    status, code = 412, "edited-meanwhile"


class TooLarge(Problem):
    status, code = 413, "too-large"


class Invalid(Problem):
    status, code = 422, "invalid"

    @classmethod
    def field(cls, field: str, message: str, limit: int | None = None) -> Invalid:
        return cls.fields([FieldError(field=field, message=message, limit=limit)])

    @classmethod
    def fields(cls, errors: Sequence[FieldError], unlisted: int = 0) -> Invalid:
        first, others = errors[0], len(errors) - 1 + unlisted
        detail = f"{first.field}: {first.message}" if first.field else first.message
        more = f" (and {others} more)" if others else ""
        return cls(detail + more, errors=errors[:MOST_FIELD_ERRORS])


class PreconditionRequired(Problem):
    status, code = 428, "precondition-required"


class TooManyRequests(Problem):
    status, code = 429, "too-many-requests"


class ModelOrAgentFailed(Problem):
    status, code = 424, "model-or-agent-failed"


class Unavailable(Problem):
    status, code = 503, "unavailable"


def problem_of(failure: str, detail: str) -> Problem:
    """For a model call that someone is waiting for."""
    return Exhausted(detail) if failure.endswith("_exhausted") else ModelOrAgentFailed(detail)


def field_path(location: Iterable[str | int]) -> str:
    """Pydantic's location as users write it. Union tags, which are in angle brackets, are left out."""
    steps = (
        f"[{step}]" if isinstance(step, int) else f".{step[:100]}" for step in location if not str(step).startswith("<")
    )
    return "".join(steps).removeprefix(".")


def field_error(error: Mapping[str, Any], skip: int = 0) -> FieldError:
    """One of pydantic's errors, without the offending input: it may be huge, or a secret."""
    context = error.get("ctx", {})
    limit = next((context[key] for key in _LIMIT_KEYS if key in context), None)
    return FieldError(
        field=field_path((*error["loc"], *context.get("at", ()))[skip:]),
        message=_PLAIN_MESSAGES.get(error["type"], error["msg"].replace(" after validation", "")),
        limit=limit if isinstance(limit, int | float) else None,
        code="empty" if error["type"] == "string_too_short" and limit == 1 else None,
    )


def require_same_request(first_digest: str, this_digest: str) -> None:
    if first_digest != this_digest:
        raise Invalid.field("Idempotency-Key", "This key has been used for a different request")
