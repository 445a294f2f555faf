"""When a failed delivery is tried again."""

from datetime import datetime, timedelta

ATTEMPT_SECONDS = 10
PATIENCE = timedelta(hours=24)
_PAUSES = [timedelta(seconds=each) for each in (5, 30, 120, 600, 1800, 3600, 2 * 3600, 4 * 3600)]


def next_attempt(attempt: int, now: datetime, give_up_at: datetime) -> datetime | None:
    """`attempt` is the one that failed, from 1. The last pause repeats."""
    due = now + _PAUSES[min(attempt, len(_PAUSES)) - 1]
    return due if due < give_up_at else None
