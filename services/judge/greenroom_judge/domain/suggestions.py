"""Drafts of an expectation or of tags. An agent's original answer is never shown to the model that drafts."""

from contextlib import suppress

from pydantic import TypeAdapter, ValidationError

from greenroom_common.api.base import Tag
from greenroom_common.api.conversations import Suggestion, SuggestionRequest
from greenroom_common.api.tests import EXPECTATION_CHARACTERS
from greenroom_common.messages.inputs import DraftingContext
from greenroom_common.models.calls import Completion, ModelCall, ReplySchema
from greenroom_common.models.structured import TEXT, briefing, first_object_with, object_of, storable
from greenroom_common.prompts import prompt

SECONDS = 60
LAST_MESSAGES = 10
MESSAGE_CHARACTERS = 2000
MOST_TAGS = 5

_INSTRUCTIONS = {want: prompt(__package__, f"suggest_{want}.md") for want in ("expectation", "tags")}
_SCHEMAS = {
    "expectation": ReplySchema("expectation", object_of({"expectation": TEXT})),
    "tags": ReplySchema("tags", object_of({"tags": {"type": "array", "items": TEXT}})),
}
_TAG: TypeAdapter[str] = TypeAdapter(Tag)


def suggestion_call(given: SuggestionRequest, context: DraftingContext, model: str) -> ModelCall:
    *earlier, tested = given.conversation[-LAST_MESSAGES:]
    chat = [{"role": each.role, "text": each.text[:MESSAGE_CHARACTERS]} for each in earlier]
    chat.append(tested.model_dump())  # whole, because the question often follows a long paste
    background = (
        {"agent_instructions": context.instructions}
        if given.want == "expectation"
        else {"tags_in_use": context.tags, "expectation": given.expectation}
    )
    messages = briefing(_INSTRUCTIONS[given.want], {**background, "conversation": chat})
    return ModelCall(model, messages, SECONDS, reply_schema=_SCHEMAS[given.want], max_tokens=600, temperature=0)


def read_suggestion(reply: Completion, want: str) -> Suggestion | None:
    drafted = first_object_with(want, reply.text).get(want)
    if want == "expectation":
        usable = isinstance(drafted, str) and 0 < len(drafted.strip()) <= EXPECTATION_CHARACTERS
        return Suggestion(expectation=storable(str(drafted).strip())) if usable else None
    tags = []
    for tag in drafted if isinstance(drafted, list) else ():
        with suppress(ValidationError):
            tags.append(_TAG.validate_python(tag))
    return Suggestion(tags=list(dict.fromkeys(tags))[:MOST_TAGS]) if tags else None
