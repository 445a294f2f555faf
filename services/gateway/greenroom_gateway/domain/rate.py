"""A token bucket for each organisation, holding a minute's requests."""

from math import ceil

from cachetools import LRUCache

from greenroom_common.api.problems import TooManyRequests
from greenroom_gateway.domain.access import Caller

MOST_BUCKETS = 100_000


class RateLimit:
    def __init__(self, per_minute: int) -> None:
        self._per_minute = per_minute
        self._buckets: LRUCache[tuple[str, bool], tuple[float, float]] = LRUCache(MOST_BUCKETS)

    def admit(self, caller: Caller, now: float) -> None:
        """`now` is in seconds, on a clock that never goes back."""
        if caller.role == "operator":
            return
        limit = caller.requests_per_minute or self._per_minute
        # Those who may do nothing here are counted apart, so that they cannot lock their colleagues out.
        bucket = (caller.organisation_id, caller.role == "member")
        left, since = self._buckets.get(bucket, (limit, now))
        left = min(limit, left + (now - since) * limit / 60)
        if left < 1:
            wait = ceil((1 - left) * 60 / limit)
            raise TooManyRequests(
                f"The organisation may make {limit:,} requests a minute. Try again in {wait} s.", retry_after=wait
            )
        self._buckets[bucket] = (left - 1, now)
