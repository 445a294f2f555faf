"""What a provider's error means. Pure."""

import re
from collections.abc import Collection, Iterator, Mapping
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any

from pydantic_core import from_json

from greenroom_common.models.calls import Failure, ModelFailed

_NO_CREDIT = re.compile(r"insufficient_quota|billing_hard_limit|credit balance is too low")
_TOO_LONG = re.compile(
    r"context_length_exceeded|exceed_context_size_error|maximum context length|maximum model length"
    r"|exceeds? the (available |model's )?context|context length is only|prompt is too long"
)
# At the start of a field, or of a field that a text quotes, as in "Error code: 429 - {'error': {'code': '...'}}".
_OPENING = r"""(?:^|['"](?:code|type|message)['"]: ?['"])"""
_PASSED_ON: dict[Failure, re.Pattern[str]] = {
    "credits_exhausted": re.compile(
        rf"""{_OPENING}(?:(?:insufficient_quota|billing_hard_limit\w*)(?:$|['"])"""
        r"|your credit balance is too low to access the anthropic api)"
    ),
    "context_too_long": re.compile(
        rf"""{_OPENING}(?:(?:context_length_exceeded|exceed_context_size_error)(?:$|['"])"""
        r"|prompt is too long: \d+ tokens|this model's maximum context length is \d+ tokens"
        r"|the input length exceeds the context length)"
    ),
}
_OWN_FIELDS = ("error", "errors", "detail", "details", "cause", "message", "code", "error_code", "type", "reason")
_BY_STATUS: dict[int, Failure] = {402: "credits_exhausted", 413: "context_too_long"}
_SHORT_SECRET = 8
_MASKED_KEY = re.compile(r"(?<![\w-])[\w-]+\*{4,}[\w-]*")
_DETAIL_CHARACTERS = 500
_READ_CHARACTERS = 4000


class Refused(ModelFailed):
    """The endpoint answered with an error."""

    def __init__(self, status: int, body: bytes, secrets: Collection[str], retry_after: float | None = None) -> None:
        said = _said(body)
        self.status = status
        self.retry_after = retry_after
        self.words = said[:_READ_CHARACTERS].lower()
        """For recognising the error. Unlike the detail, they may hold secrets."""
        shown = _MASKED_KEY.sub("…", _without(secrets, said)[:_DETAIL_CHARACTERS])
        if 300 <= status < 400:
            shown = "a redirect, which is not followed. Set the URL that it leads to."
        super().__init__(failure_of(status, body), f"The model endpoint answered {status}: {shown}")

    @property
    def asks_to_slow_down(self) -> bool:
        # OpenAI also answers 429 to one request that is larger than a whole minute's allowance.
        limited = self.status == 429 and "request too large" not in self.words
        return self.failure == "unavailable" and (limited or (self.status == 503 and self.retry_after is not None))

    @property
    def may_pass(self) -> bool:
        return self.failure == "unavailable" and (self.status in {408, 409} or self.status >= 500)


class Unreachable(ModelFailed):
    def __init__(self, setting: str) -> None:
        super().__init__("unavailable", f"The model endpoint in {setting} cannot be reached, or broke off its reply.")


def failure_of(status: int, body: bytes) -> Failure:
    words = _said(body)[:_READ_CHARACTERS].lower()
    if status == 402 or _NO_CREDIT.search(words):
        return "credits_exhausted"
    return "context_too_long" if status == 413 or _TOO_LONG.search(words) else "unavailable"


def failure_passed_on(status: int, body: bytes) -> Failure:
    """What an agent's error says of its provider.

    It may repeat the customer anywhere, so only a provider's exact code or sentence counts, in a field of the error.
    """
    try:
        document = from_json(body)
    except ValueError:
        document = body.decode(errors="replace")
    texts = [text[:_READ_CHARACTERS].strip().lower() for text in _own_texts(document)]
    named = (failure for failure, signs in _PASSED_ON.items() if any(map(signs.search, texts)))
    return _BY_STATUS.get(status) or next(named, "unavailable")


def status_within(reply: Any) -> int | None:
    """Gateways that answer 200 before their provider has replied put its error in the body."""
    if not isinstance(reply, dict) or not (error := reply.get("error")) or reply.get("choices"):
        return None
    code = error.get("code") if isinstance(error, dict) else None
    if isinstance(code, int) and code >= 400:
        return code
    return {"rate_limit_exceeded": 429, "server_error": 500}.get(str(code), 400)


def retry_after(headers: Mapping[str, str], now: datetime) -> float | None:
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        if re.fullmatch(r"\d+(\.\d+)?", headers.get(name, "")):
            return float(headers[name]) * unit
    try:
        moment = parsedate_to_datetime(headers.get("retry-after", ""))
    except ValueError, OverflowError:
        return None
    return max((moment.replace(tzinfo=moment.tzinfo or UTC) - now).total_seconds(), 0)


def _own_texts(error: Any) -> Iterator[str]:
    if isinstance(error, str):
        yield error
    elif isinstance(error, dict | list):
        for each in map(error.get, _OWN_FIELDS) if isinstance(error, dict) else error:
            yield from _own_texts(each)


def _without(secrets: Collection[str], text: str) -> str:
    for secret in sorted(secrets, key=len, reverse=True):
        # The 1 of "?v=1" must not take a digit out of every number.
        edge = r"(?:(?<![^\W_])|(?![^\W_]))" if len(secret) < _SHORT_SECRET else ""
        text = re.sub(f"{edge}{re.escape(secret)}{edge}", "…", text)
    return text


def _said(body: bytes) -> str:
    """The error's own words where they can be told apart, since the rest may repeat the whole request."""
    try:
        parsed = from_json(body)
    except ValueError:
        parsed = None
    error = parsed.get("error", parsed) if isinstance(parsed, dict) else None
    if isinstance(error, str):
        return error
    if isinstance(error, dict) and isinstance(message := error.get("message"), str) and "metadata" not in error:
        labels = ", ".join(dict.fromkeys(str(error[name]) for name in ("type", "code", "param") if error.get(name)))
        return f"{message} ({labels})" if labels else message
    return body.decode(errors="replace")
