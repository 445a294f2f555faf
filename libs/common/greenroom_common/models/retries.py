"""Trying a request again, and when to give up."""

from collections import Counter
from collections.abc import Awaitable, Callable
from typing import Literal

from tenacity import AsyncRetrying, RetryCallState, retry_if_exception, wait_random_exponential

from greenroom_common.models.calls import ModelFailed
from greenroom_common.models.refusals import Refused, Unreachable
from greenroom_common.models.throttle import Sleep

Setback = Literal["fault", "rate_limit"]

TRIES: dict[Setback | None, int] = {"fault": 4, "rate_limit": 10, None: 1}
_BACKOFF = wait_random_exponential(0.5, max=8)


async def with_retries[Done](attempt: Callable[[], Awaitable[Done]], sleep: Sleep) -> Done:
    """Nearly every first try succeeds, so tenacity is entered only after it, and is handed its failure."""
    try:
        return await attempt()
    except ModelFailed as error:
        if _setback(error) is None:
            raise
        unreported = [error]
    met: Counter[Setback | None] = Counter()

    async def again() -> Done:
        if unreported:
            raise unreported.pop()
        return await attempt()

    def tries_remain(error: BaseException) -> bool:
        setback = _setback(error)
        met[setback] += 1
        return met[setback] < TRIES[setback]

    async def pause(seconds: float) -> None:
        if seconds:
            await sleep(seconds)

    return await AsyncRetrying(retry=retry_if_exception(tries_remain), wait=_wait, sleep=pause)(again)


def _wait(state: RetryCallState) -> float:
    """After a rate limit, it is the model's throttle that holds the call back."""
    return 0 if state.outcome and _setback(state.outcome.exception()) == "rate_limit" else _BACKOFF(state)


def _setback(error: BaseException | None) -> Setback | None:
    if isinstance(error, Refused):
        return "rate_limit" if error.asks_to_slow_down else "fault" if error.may_pass else None
    return "fault" if isinstance(error, Unreachable) else None
