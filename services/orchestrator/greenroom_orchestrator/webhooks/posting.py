"""One attempt at one delivery."""

import asyncio
from contextlib import suppress

import httpx2

from greenroom_common import clock
from greenroom_common.api.webhooks import Delivery
from greenroom_common.bus.topics import RUN_EVENTS
from greenroom_common.egress.client import Egress, why_unreachable
from greenroom_orchestrator.webhooks import schedule
from greenroom_orchestrator.webhooks.queue import Claimed
from greenroom_orchestrator.webhooks.signing import signed_headers


async def attempt(egress: Egress, url: str, secret: str, claimed: Claimed) -> Delivery:
    now = clock.now()
    if now >= claimed.give_up_at:
        return outcome(claimed, None, "Its time ran out before its turn came.")
    headers = {"Content-Type": RUN_EVENTS.content_type, **signed_headers(secret, claimed.id, now, claimed.body)}
    try:
        status = await _post(egress.client("tenant"), url, headers, claimed.body)
    except (httpx2.HTTPError, httpx2.InvalidURL, UnicodeError) as error:
        return outcome(claimed, None, f"The receiver was not reached: {why_unreachable(error)}.")
    if status is None:
        return outcome(claimed, None, f"The receiver did not answer within {schedule.ATTEMPT_SECONDS} seconds.")
    return outcome(claimed, status, None if 200 <= status < 300 else f"The receiver answered {status}.")


def outcome(claimed: Claimed, response_status: int | None, fault: str | None) -> Delivery:
    now = clock.now()
    again = schedule.next_attempt(claimed.attempt, now, claimed.give_up_at) if fault else None
    return Delivery(
        event_id=claimed.event_id,
        event_type=claimed.event_type,
        attempt=claimed.attempt,
        at=now,
        status="retrying" if again else "given_up" if fault else "delivered",
        response_status=response_status,
        detail=fault,
        next_attempt_at=again,
    )


async def _post(http: httpx2.AsyncClient, url: str, headers: dict[str, str], body: bytes) -> int | None:
    """The status, or None if none came in time. A redirect is not followed."""
    status = None
    with suppress(TimeoutError):
        async with (
            asyncio.timeout(schedule.ATTEMPT_SECONDS),
            http.stream("POST", url, headers=headers, content=body) as response,
        ):
            status = response.status_code
            with suppress(httpx2.HTTPError):
                async for _ in response.aiter_raw():  # only so that the connection can be used again
                    pass
    return status
