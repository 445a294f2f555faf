from collections.abc import Iterator
from typing import Annotated, Literal, Self

from pydantic import Field, JsonValue, model_validator

from greenroom_common.api.addresses import Headers, Url
from greenroom_common.api.base import FreeFormObject, Label, ModelName, Shape, invalid

PLACEHOLDERS = ("$message", "$history", "$messages", "$session", "$tool_results")
JsonPath = Annotated[str, Field(min_length=1, max_length=200)]


class Endpoint(Shape):
    """The team's own service. Without a `body` it is taken to be OpenAI-compatible."""

    url: Url
    acts: Literal["never", "for_real"]
    """Whether its own tools can change anything. They are out of the sandbox's reach."""
    headers: Headers = {}
    model: ModelName | None = None
    """Sent to an OpenAI-compatible endpoint."""
    body: FreeFormObject | None = None
    """The JSON to POST. A value that is a whole placeholder, such as `$message`, is replaced."""
    reply: JsonPath | None = None
    """Where the reply's text is, such as `data.answer` or `choices[0].text`. Unset, it is the whole body."""
    session: JsonPath | None = None
    """Where the endpoint gives out its session id. Unset, `$session` is a fresh id of ours."""
    tool_calls: JsonPath | None = None
    """Where the endpoint lists tool calls for the sandbox to answer."""
    stream: bool = False
    """Asks for server-sent events. `reply` is then the path within each event."""
    done: Label | None = None
    """The data, name or `type` of the event that ends a stream. A stream that lacks it has broken off."""

    @property
    def placeholders(self) -> set[str]:
        return {text for text in (*_texts(self.body), *self.headers.values()) if text in PLACEHOLDERS}

    @property
    def returns_tool_calls(self) -> bool:
        return self.body is None or self.tool_calls is not None

    @model_validator(mode="after")
    def _can_be_spoken_to(self) -> Self:
        for name, value in self.headers.items():
            if value != "$session" and any(each in value for each in PLACEHOLDERS):
                raise invalid("The only placeholder for a header is $session, as its whole value", "headers", name)
        if self.body is None:
            for field in ("reply", "tool_calls", "done"):
                if getattr(self, field):
                    raise invalid(f"`{field}` needs a `body`, such as {{text: $message}}", "body")
            return self
        if self.model:
            raise invalid("With a `body`, put the model there", "model")
        for text in _texts(self.body):
            if text not in PLACEHOLDERS and any(each in text for each in PLACEHOLDERS):
                raise invalid(f"{text[:60]!r}: a placeholder must be a whole value, one of {PLACEHOLDERS}", "body")
        if not self.placeholders & {"$message", "$messages"}:
            raise invalid("Must hold $message or $messages, or the agent would never get the question", "body")
        if self.session and "$session" not in self.placeholders:
            raise invalid("Put $session in the `body` or a header, so that the id is sent back", "session")
        if self.tool_calls and not self.placeholders & {"$tool_results", "$messages"}:
            raise invalid("Put $tool_results or $messages in the `body`, so that results are sent back", "tool_calls")
        return self


def _texts(value: JsonValue) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _texts(inner)
