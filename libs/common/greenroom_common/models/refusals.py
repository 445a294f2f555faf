"""What a provider's error means. Pure."""

import re
from collections.abc import Mapping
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
_MASKED_KEY = re.compile(r"(?<![\w-])[\w-]+\*{4,}[\w-]*")
_DETAIL_CHARACTERS = 500
_READ_CHARACTERS = 4000


class Refused(ModelFailed):
    """The endpoint answered with an error."""

    def __init__(self, status: int, body: bytes, key: str = "", retry_after: float | None = None) -> None:
        said = _said(body)
        self.status = status
        self.retry_after = retry_after
        self.words = said[:_READ_CHARACTERS].lower()
        """For recognising the error. Unlike the detail, they may hold the key."""
        shown = _MASKED_KEY.sub("…", (said.replace(key, "…") if key else said)[:_DETAIL_CHARACTERS])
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
    except (ValueError, OverflowError):
        return None
    return max((moment.replace(tzinfo=moment.tzinfo or UTC) - now).total_seconds(), 0)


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
