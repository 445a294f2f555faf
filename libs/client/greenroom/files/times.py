"""Times as exports spell them. One that names no zone is in UTC."""

import re
from contextlib import suppress
from datetime import UTC, datetime

_EPOCH = re.compile(r"(\d{9,10})(\d{3}|\d{6}|\d{9})?(\.\d+)?")
_CLOCK = re.compile(
    r"(?:,? (?:at )?|T)(\d{1,2}):(\d\d)(:\d\d(?:[.,]\d+)?)? ?([AP]M)? ?(?:Z|UTC|GMT)? ?([+-]\d\d(?::?\d\d)?)?$",
    re.IGNORECASE,
)
_NUMERIC = re.compile(r"(\d{1,4})([-/.]) ?(\d{1,2})\2 ?(\d{1,4})")
_WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*,? ", re.IGNORECASE)
_WITH_MONTH_NAMES = ("%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%d %b %y")
_FIX = "write it like 2027-01-31T14:30:00Z"


class _Ambiguous(ValueError):
    pass


def read_time(typed: str) -> datetime:
    """Raises ValueError, with a message for the user."""
    text = " ".join(typed.split())
    if epoch := _EPOCH.fullmatch(text):
        return datetime.fromtimestamp(float(text) / 10 ** len(epoch[2] or ""), UTC)
    with suppress(ValueError):
        return datetime.fromisoformat(text)
    clock = _CLOCK.search(text[:100]) if len(text) <= 100 else None
    try:
        return datetime.fromisoformat(_day(text[: clock.start()]) + _time(clock) if clock else _day(text[:100]))
    except _Ambiguous:
        raise ValueError(f"{typed[:60]!r} could be read as more than one day; {_FIX}") from None
    except ValueError:
        raise ValueError(f"{typed[:60]!r} is not a time that can be read; {_FIX}") from None


def _day(text: str) -> str:
    if numeric := _NUMERIC.fullmatch(text):
        first, middle, last = int(numeric[1]), int(numeric[3]), int(numeric[4])
        if len(numeric[1]) == 4:
            return f"{first}-{middle:02}-{last:02}"
        # Those who write dots put the day first.
        day_first = numeric[2] == "." or first > 12 or first == middle
        if len(numeric[4]) != 4 or not (day_first or middle > 12):
            raise _Ambiguous
        return f"{last}-{middle:02}-{first:02}" if day_first else f"{last}-{first:02}-{middle:02}"
    words = " ".join(re.sub(r"(?<=\d)(st|nd|rd|th)\b|[-,./]", " ", _WEEKDAY.sub("", text)).split())
    for spelling in _WITH_MONTH_NAMES:
        with suppress(ValueError):
            return datetime.strptime(words, spelling).replace(tzinfo=UTC).date().isoformat()
    raise ValueError(text)


def _time(clock: re.Match[str]) -> str:
    if int(clock[1]) > 12 and (clock[4] or "").upper() == "AM":
        raise ValueError(clock[0])
    hour = int(clock[1]) % 12 + 12 * (clock[4].upper() == "PM") if clock[4] else int(clock[1])
    return f"T{hour:02}:{clock[2]}{clock[3] or ''}{clock[5] or ''}"
