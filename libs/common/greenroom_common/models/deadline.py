"""One deadline for a call, whose clock stands still while the call waits for its turn."""

import asyncio
from collections.abc import Awaitable, Callable
from types import TracebackType
from typing import Self

from greenroom_common.models.calls import ModelFailed

WAITING_SECONDS = 600.0


class Deadline:
    """A call ends within its own seconds plus WAITING_SECONDS."""

    def __init__(self, model: str, seconds: float) -> None:
        self._model = model
        self._seconds = seconds
        self._timeout = asyncio.timeout(seconds)
        self._waiting = False
        self.patience = WAITING_SECONDS
        """What is left of the allowance for waiting."""

    async def __aenter__(self) -> Self:
        await self._timeout.__aenter__()
        return self

    async def __aexit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        try:
            await self._timeout.__aexit__(kind, error, traceback)
        except TimeoutError:
            if self._waiting:
                detail = f"{self._model} is at its rate limit: the call waited {WAITING_SECONDS:g} s for its turn."
                raise ModelFailed("unavailable", detail) from None
            raise ModelFailed("timeout", f"{self._model} gave no reply in {self._seconds:g} s.") from None

    async def wait(self, turn: Callable[[], Awaitable[None]]) -> None:
        now = asyncio.get_running_loop().time
        began, due = now(), self._timeout.when() or 0
        self._waiting = True
        self._timeout.reschedule(began + self.patience)
        await turn()
        waited = now() - began
        self._waiting = False
        self.patience -= waited
        self._timeout.reschedule(due + waited)
