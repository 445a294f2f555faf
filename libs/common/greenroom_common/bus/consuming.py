"""Typed consumption, in which a bad message neither blocks the others nor vanishes."""

import logging
from collections.abc import Awaitable, Callable, Sequence

from pydantic import ValidationError
from tenacity import AsyncRetrying, RetryCallState, wait_exponential

from greenroom_common import metrics
from greenroom_common.api.problems import NotFound, Problem, field_error
from greenroom_common.bus.port import Bus, Record
from greenroom_common.bus.topics import DEAD_LETTERS, Topic
from greenroom_common.storage.mongo import is_outage

log = logging.getLogger(__name__)


ATTEMPTS = 3
ORIGIN_HEADER = "greenroom-origin"
CAUSE_HEADER = "greenroom-cause"


def consume[Carried](
    bus: Bus, topic: Topic[Carried], group: str, handler: Callable[[list[Carried]], Awaitable[None]]
) -> None:
    """`handler` must be idempotent, and must have committed its effect when it returns."""

    async def set_aside(record: Record, error: Exception) -> None:
        cause = _cause(error)
        log.error("A record on %s with key %r goes to the dead letters: %s", topic.name, record.key, cause)
        headers = {**record.headers, ORIGIN_HEADER: topic.name, CAUSE_HEADER: cause}
        # Erasure could not find a customer's text among the dead letters, so its sender has to send it again.
        value = b"" if topic.holds_text else record.value
        await bus.publish([Record(DEAD_LETTERS.name, record.key, value, headers)])
        metrics.DEAD_LETTERS.add(1, {"topic": topic.name})

    async def handle_alone(record: Record, message: Carried) -> None:
        retrying = AsyncRetrying(wait=wait_exponential(0.1, max=5), stop=_is_poison, reraise=True)
        try:
            await retrying(handler, [message])
        except Exception as error:
            log.exception("Handling a message from %s failed", topic.name)
            await set_aside(record, error)

    async def deliver(records: Sequence[Record]) -> None:
        readable: list[tuple[Record, Carried]] = []
        for record in records:
            try:
                readable.append((record, topic.read(record)))
            except ValidationError as error:
                await set_aside(record, error)
        try:
            await handler([message for _, message in readable])
        except Exception:
            # One by one, so that only the message at fault is set aside.
            for record, message in readable:
                await handle_alone(record, message)

    bus.subscribe(topic.name, group, deliver)


def _cause(error: Exception) -> str:
    """Names the fault, and quotes nothing of the message."""
    if isinstance(error, ValidationError):
        fault = field_error(error.errors()[0])
        return f"ValidationError: {fault.field}: {fault.message}"[:300] if fault.field else "ValidationError"
    return f"{type(error).__name__}: {error}"[:300] if isinstance(error, Problem) else type(error).__name__


def _is_poison(state: RetryCallState) -> bool:
    """An outage of the store is not the message's fault, so it never uses up the attempts."""
    assert state.outcome is not None
    error = state.outcome.exception()
    return isinstance(error, NotFound) or (state.attempt_number >= ATTEMPTS and not is_outage(error))
