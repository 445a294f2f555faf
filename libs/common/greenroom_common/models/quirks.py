"""What a model does not accept, as its refusals show. No model is known by name. Pure."""

import re
from collections.abc import Iterator
from typing import Literal

from greenroom_common.models.calls import ModelCall
from greenroom_common.models.refusals import Refused

Quirk = Literal[
    "responses_api",
    "ollama_api",
    "no_ollama_api",
    "no_temperature",
    "max_completion_tokens",
    "no_token_limit",
    "no_json_schema",
    "no_json_object",
    "no_system_role",
    "alternating_roles",
    "nothing_carried",
    "reasons",
]
type Quirks = frozenset[Quirk]

_UNSUPPORTED = re.compile(
    r"unsupported|(not|n't) (be )?(support|allowed|permitted|enabled|available)|unavailable|unknown|unrecognized"
    r"|unexpected|deprecated|extra_forbidden|only .{0,40}(supported|allowed)"
)
_NEEDS_RESPONSES = re.compile(r"v1/responses|responses api|chatcompletion operation does not work")
_ROLE_ORDER = re.compile(
    r"must alternate|should alternate|successive user or assistant|system message must be|must start with a user"
    r"|first message must"
)
_SYSTEM_ROLE = re.compile(r"system (role|message|prompt|instruction)|['\"`]system\\?['\"`]|developer instruction")
_FORMAT = re.compile(r"response_format|json_schema|json_object|json mode|text\.format|structured output")
_CARRIED = re.compile(r"reasoning_content|reasoning_details|extra_content|encrypted.content|['\"`.]reasoning\b")
_LIMIT = re.compile(r"max_(completion_|output_|new_)?tokens")
_LIMIT_COUNTED = re.compile(rf"{_LIMIT.pattern}|in the (completion|output)|output tokens")
_TOO_LARGE = re.compile(r"too large|at most|less than|exceed|<=|valid range|above maximum")


def quirk_shown(refusal: Refused, call: ModelCall, allowed_for: Quirks) -> Quirk | None:
    """Why the request was refused, if that can be worked around.

    `allowed_for` is what this very request allowed for, not what other calls have learnt since it was sent.
    The result is never among them, so adapting comes to an end.
    """
    # llama.cpp reports what a chat template raises as 500.
    if refusal.status not in {400, 404, 422, 500, 501} or refusal.failure == "credits_exhausted":
        return None
    return next((quirk for quirk in _suspects(refusal, call) if quirk not in allowed_for), None)


def _suspects(refusal: Refused, call: ModelCall) -> Iterator[Quirk]:
    words = refusal.words
    too_long = refusal.failure == "context_too_long"
    if call.max_tokens is not None:
        if _LIMIT_COUNTED.search(words) and (too_long or _TOO_LARGE.search(words)):
            yield "no_token_limit"
        if "output limit was reached" in words:
            yield "reasons"
    if too_long:
        return
    if _NEEDS_RESPONSES.search(words):
        yield "responses_api"
    if _ROLE_ORDER.search(words):
        yield "alternating_roles"
        yield "no_system_role"
    if call.reply_schema and _FORMAT.search(words):
        yield "no_json_schema"
        yield "no_json_object"
    # A value that is merely out of range is one caller's mistake, and says nothing about the model.
    if not _UNSUPPORTED.search(words):
        return
    if call.temperature is not None and "temperature" in words:
        yield "no_temperature"
    if call.max_tokens is not None and _LIMIT.search(words):
        yield "max_completion_tokens"
        yield "no_token_limit"
    if _SYSTEM_ROLE.search(words):
        yield "no_system_role"
    if _CARRIED.search(words):
        yield "nothing_carried"
