"""Whether a process should be restarted, and whether it should be sent requests."""

import asyncio
import logging
from collections import Counter
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager

from fastapi import FastAPI, Response
from pymongo.errors import PyMongoError

from greenroom_common import metrics, web
from greenroom_common.api.problems import Unavailable
from greenroom_common.bus.port import Backlog, Bus
from greenroom_common.retrying import repeating
from greenroom_common.storage.mongo import Database

log = logging.getLogger(__name__)

CHECK_SECONDS = 10
PING_SECONDS = 2
STUCK_SECONDS = 300


class Stalls:
    """Since when each partition has had records waiting at the same position."""

    def __init__(self) -> None:
        self._since: dict[tuple[str, int, int], float] = {}

    def stuck(self, backlogs: Sequence[Backlog], now: float) -> list[str]:
        places = [(each.group, each.partition, each.position) for each in backlogs if each.waiting and each.ours]
        self._since = {place: self._since.get(place, now) for place in places}
        return sorted({group for (group, _, _), since in self._since.items() if now - since >= STUCK_SECONDS})


class Health:
    def __init__(self, database: Database, bus: Bus) -> None:
        self.draining = False
        self._database, self._bus = database, bus
        self._stalls = Stalls()
        self._stuck: list[str] = []
        self._backlogs: list[Backlog] = []
        self._reachable: dict[str, bool] = {}
        self._ping: asyncio.Task[bool] | None = None

    @asynccontextmanager
    async def watching(self) -> AsyncIterator[None]:
        with metrics.CONSUMER_LAG.read_from(self._lag), metrics.REACHABLE.read_from(self._dependencies):
            async with repeating(lambda: self.check(asyncio.get_running_loop().time()), CHECK_SECONDS):
                yield

    async def check(self, now: float) -> None:
        stores, backlogs = await asyncio.gather(self._mongo_answers(), self._bus.backlogs())
        self._reachable = {"mongodb": stores} | ({} if backlogs == [] else {"kafka": backlogs is not None})
        self._backlogs = backlogs or []
        # No restart cures an outage, so a stall counts only while both answer.
        self._stuck = self._stalls.stuck(self._backlogs if stores else [], now)
        if self._stuck:
            log.error("Records are waiting, and these consumers do not move: %s", ", ".join(self._stuck))

    def add_probes(self, app: FastAPI) -> FastAPI:
        """They are answered on the event loop, so one that is blocked fails them by their time-out."""

        @app.get("/healthz", include_in_schema=False)
        async def alive() -> Response:
            return _answer("stuck" if self._stuck and not self.draining else "ok")

        @app.get("/readyz", include_in_schema=False)
        async def ready() -> Response:
            return _answer("draining" if self.draining else "ok" if await self._mongo_answers() else "no_storage")

        return app

    def draining_app(self) -> FastAPI:
        """Takes the service's place while its jobs finish."""
        app = self.add_probes(web.application(openapi_url=None, observed=False))

        @app.api_route("/{path:path}", methods=["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE"])
        async def refuse() -> Response:
            return web.problem_response(Unavailable("This replica is stopping. Try again."), {"Connection": "close"})

        return app

    async def _mongo_answers(self) -> bool:
        # One ping at a time: each holds a thread of the driver's until it gives up, and anyone can ask.
        if self._ping is None or self._ping.done():
            self._ping = asyncio.create_task(self._send_ping())
        done, _ = await asyncio.wait([self._ping], timeout=PING_SECONDS)
        return any(ping.result() for ping in done)

    async def _send_ping(self) -> bool:
        try:
            await self._database.command("ping")
        except PyMongoError:
            return False
        return True

    async def _lag(self) -> list[metrics.Reading]:
        waiting: Counter[str] = Counter()
        for backlog in self._backlogs:
            waiting[backlog.group] += backlog.waiting
        return [(count, {"group": group}) for group, count in waiting.items()]

    async def _dependencies(self) -> list[metrics.Reading]:
        return [(int(answers), {"dependency": name}) for name, answers in self._reachable.items()]


def _answer(status: str) -> Response:
    return Response(f'{{"status":"{status}"}}', 200 if status == "ok" else 503, media_type="application/json")
