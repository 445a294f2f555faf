"""How many calls one model gets at once: halved when it asks to slow down, and raised again by each success."""

import asyncio
import math
import time
from collections import deque
from collections.abc import Awaitable, Callable

type Sleep = Callable[[float], Awaitable[None]]

CALM_SECONDS = 60
LONGEST_GUESS = 16


class Throttle:
    def __init__(self, most: int | None, sleep: Sleep, now: Callable[[], float] = time.monotonic) -> None:
        self._most = self._limit = most or math.inf
        self._sleep = sleep
        self._now = now
        self._in_flight = 0
        self._waiting: deque[asyncio.Future[None]] = deque()
        self._pauses: set[asyncio.Future[None]] = set()
        self._guess = 0.5
        self._lowered_at = 0.0
        self.round = 0
        """Counts the times the limit was lowered. Calls of one round that are all refused lower it once."""

    def enter_at_once(self) -> bool:
        if self._waiting:
            return False
        if self._limit < self._most and self._now() - self._lowered_at > CALM_SECONDS:
            self._limit = self._most
        if not self._has_room:
            return False
        self._in_flight += 1
        return True

    async def enter(self) -> None:
        turn = asyncio.get_running_loop().create_future()
        self._waiting.append(turn)
        self._admit()
        try:
            await turn
        except asyncio.CancelledError:
            if not turn.cancelled():  # it was given a place in the same moment
                self.leave()
            raise

    def leave(self) -> None:
        self._in_flight -= 1
        self._admit()

    def succeeded(self, sent_in_round: int) -> None:
        if self._limit < self._most and sent_in_round == self.round:
            self._limit = min(self._limit + max(1 / self._limit, 0.1), self._most)
            self._guess = 0.5

    def slow_down(self, sent_in_round: int, seconds: float | None) -> None:
        """Call it before `leave`, so that no waiting call slips in ahead of the pause."""
        if sent_in_round == self.round:
            self.round += 1
            self._limit = max(min(self._limit, self._in_flight) / 2, 1)
            self._lowered_at = self._now()
            self._guess = min(self._guess * 2, LONGEST_GUESS)
        pause = asyncio.ensure_future(self._sleep(self._guess if seconds is None else seconds))
        self._pauses.add(pause)
        pause.add_done_callback(self._resume)

    def close(self) -> None:
        for pause in self._pauses:
            pause.cancel()

    @property
    def _has_room(self) -> bool:
        return not self._pauses and self._in_flight + 1 <= self._limit

    def _resume(self, pause: asyncio.Future[None]) -> None:
        self._pauses.discard(pause)
        self._admit()

    def _admit(self) -> None:
        while self._waiting and self._has_room:
            if not (turn := self._waiting.popleft()).cancelled():
                self._in_flight += 1
                turn.set_result(None)
