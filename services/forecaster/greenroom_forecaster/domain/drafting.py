"""Having a model write one topic's draft. It is shown no answer of the agent's, and no personal detail."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, Literal

from pydantic import TypeAdapter, ValidationError

from greenroom_common.api.base import Shape, Tag
from greenroom_common.api.outcomes import NO_USAGE, Usage
from greenroom_common.api.tests import Message, ReplayTest
from greenroom_common.models.calls import Completion, Failure, ModelCall, ReplySchema
from greenroom_common.models.structured import TEXT, briefing, first_object_with, object_of, storable
from greenroom_common.prompts import prompt
from greenroom_forecaster.domain.personal_details import without_details
from greenroom_forecaster.domain.plan import Plan, Topic

SECONDS = 120
MOST_TAGS = 3

_INSTRUCTIONS = prompt(__package__, "draft.md")
_SCHEMA = ReplySchema(
    "draft", object_of({"topic": TEXT, "message": TEXT, "expectation": TEXT, "tags": {"type": "array", "items": TEXT}})
)
_TAG: TypeAdapter[str] = TypeAdapter(Tag)


class Drafted(Shape):
    """What came of one call: a test, or why there is none."""

    test: ReplayTest | None = None
    label: str = ""
    failure: Failure | Literal["unusable"] | None = None
    usage: Usage = NO_USAGE


def draft_call(topic: Topic, plan: Plan, model: str) -> ModelCall:
    given = {"agent_instructions": plan.instructions, "tags_in_use": plan.tags, "questions": topic.questions}
    return ModelCall(
        model, briefing(_INSTRUCTIONS, given), SECONDS, reply_schema=_SCHEMA, max_tokens=800, temperature=0
    )


def read_draft(reply: Completion, plan: Plan) -> Drafted:
    clean = partial(_clean, public=plan.instructions)
    written = first_object_with("message", reply.text)
    with suppress(ValidationError):
        test = ReplayTest(
            conversation=[Message(role="customer", text=clean(written.get("message")))],
            expectation=clean(written.get("expectation")),
            tags=_tags(written.get("tags"), clean),
        )
        return Drafted(test=test, label=clean(written.get("topic")), usage=reply.usage)
    return Drafted(failure="unusable", usage=reply.usage)


def _clean(written: Any, public: str) -> str:
    return without_details(storable(written).strip(), public) if isinstance(written, str) else ""


def _tags(written: Any, clean: Callable[[Any], str]) -> list[str]:
    tags = []
    for tag in written[: 3 * MOST_TAGS] if isinstance(written, list) else ():
        with suppress(ValidationError):
            if "[" not in (cleaned := clean(tag)):
                tags.append(_TAG.validate_python(cleaned))
    return tags[:MOST_TAGS]
