"""Completes FastAPI's OpenAPI document with what it cannot see: credentials, problems and events."""

from typing import Any

from pydantic import TypeAdapter

from greenroom_common.api.events import RunEvent
from greenroom_common.api.problems import ProblemDetails
from greenroom_common.web import PROBLEM_JSON

_SCHEMAS = "#/components/schemas/"


def completed(document: dict[str, Any]) -> dict[str, Any]:
    schemas = document["components"]["schemas"]
    for unused in ("HTTPValidationError", "ValidationError"):
        schemas.pop(unused, None)
    for name, schema in (
        ("ProblemDetails", ProblemDetails.model_json_schema(ref_template=_SCHEMAS + "{model}")),
        (
            "RunEvent",
            TypeAdapter(RunEvent).json_schema(ref_template=_SCHEMAS + "{model}", mode="serialization"),
        ),
    ):
        for nested, definition in {**schema.pop("$defs"), name: schema}.items():
            schemas.setdefault(nested, definition)
    problem = {
        "description": "An RFC 9457 problem.",
        "content": {PROBLEM_JSON: {"schema": {"$ref": f"{_SCHEMAS}ProblemDetails"}}},
    }
    for path in document["paths"].values():
        for operation in path.values():
            operation["responses"].pop("422", None)
            operation["responses"] |= {"4XX": problem, "5XX": problem}
    document["components"]["securitySchemes"] = {"bearer": {"type": "http", "scheme": "bearer"}}
    return document | {"security": [{"bearer": []}]}
