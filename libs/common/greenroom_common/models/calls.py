"""A model call and its result, the same for every provider. Pure."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from greenroom_common.api.outcomes import Usage

type ChatMessage = Mapping[str, Any]
"""A message as Chat Completions spells it."""

Failure = Literal["timeout", "context_too_long", "credits_exhausted", "unavailable"]


@dataclass(frozen=True, slots=True)
class ReplySchema:
    name: str
    schema: Mapping[str, Any]


@dataclass(frozen=True, slots=True)
class ModelCall:
    model: str
    messages: Sequence[ChatMessage]
    seconds: float
    """The deadline for the whole call, retries included. Waiting for a rate limit has an allowance of its own."""
    functions: Sequence[Mapping[str, Any]] = ()
    """Each has a name, a description and parameters."""
    reply_schema: ReplySchema | None = None
    max_tokens: int | None = None
    temperature: float | None = None


@dataclass(frozen=True, slots=True)
class FunctionCall:
    id: str
    name: str
    arguments: str
    """JSON as the model wrote it, which may be broken."""
    carried: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Completion:
    text: str
    """Without the model's hidden reasoning."""
    cut: bool
    """The reply ran into the token limit."""
    usage: Usage
    calls: Sequence[FunctionCall] = ()
    carried: Mapping[str, Any] = field(default_factory=dict)
    """Fields of the reply that its provider wants back along with the results of its calls."""
    reasoned: bool = False
    """The reply shows that the model spent tokens on hidden reasoning."""


class ModelFailed(Exception):
    def __init__(self, failure: Failure, detail: str) -> None:
        super().__init__(detail)
        self.failure: Failure = failure
        self.detail = detail
