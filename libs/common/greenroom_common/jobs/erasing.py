"""One service's part in an erasure: a tombstone, a pass that deletes, and later passes for what was written late."""

import logging
from collections import defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from typing import Any

from greenroom_common.bus.consuming import consume
from greenroom_common.bus.topics import ERASURES
from greenroom_common.dispatch import Handlers
from greenroom_common.infrastructure import Infrastructure
from greenroom_common.messages.erasures import Erasure, Target, WholeOrganisation
from greenroom_common.requests.erasure import Erase
from greenroom_common.retrying import repeating
from greenroom_common.storage.organisations import remove_rows
from greenroom_common.storage.tombstones import Tombstones, key_of

log = logging.getLogger(__name__)


class Eraser:
    def __init__(self, asked: type[Erase], infrastructure: Infrastructure) -> None:
        self.handlers: Handlers = {asked: lambda request: self.erase(request.organisation_id, request.target)}
        self._service = asked.service
        self._database, self._bus = infrastructure.database, infrastructure.bus
        self._lease_seconds = infrastructure.settings.lease_seconds
        self._tombstones = Tombstones(self._database, f"{self._service}.tombstones", self._lease_seconds)
        self._removers: defaultdict[type, list[Callable[[str, Any], Awaitable[None]]]] = defaultdict(list)
        self._removers[WholeOrganisation] = []
        self._announced: tuple[type, ...] = ()

    def on[Kind: Target](self, kind: type[Kind], remove: Callable[[str, Kind], Awaitable[None]]) -> None:
        """`remove` gets the organisation and the target, on every pass. An organisation's rows go without one."""
        self._removers[kind].append(remove)

    def announces(self, *kinds: type[Target]) -> None:
        """For the service that owns them: each pass ends by telling the others, so none depends on the caller."""
        self._announced = kinds

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        await self._tombstones.prepare()
        consume(self._bus, ERASURES, f"{self._service}-erasures", self._hear)
        async with repeating(self._sweep, self._lease_seconds / 5):
            yield

    async def erase(self, organisation_id: str, target: Target) -> None:
        erasure = Erasure(organisation_id=organisation_id, target=target)
        if type(target) in self._removers:
            await self._tombstones.add(erasure)
            await self._pass(erasure, 1)

    async def erase_later(self, organisation_id: str, target: Target) -> None:
        await self._tombstones.add(Erasure(organisation_id=organisation_id, target=target))

    async def announce(self, organisation_id: str, target: Target) -> None:
        await self._bus.publish([ERASURES.record(Erasure(organisation_id=organisation_id, target=target))])

    async def has_erased(self, organisation_id: str, *targets: Target) -> bool:
        return await self._tombstones.any_of(
            [Erasure(organisation_id=organisation_id, target=each) for each in targets]
        )

    async def _hear(self, erasures: list[Erasure]) -> None:
        for erasure in erasures:
            if type(erasure.target) in self._removers and await self._tombstones.add(erasure):
                await self._pass(erasure, 1)

    async def _sweep(self) -> None:
        while claimed := await self._tombstones.claim():
            erasure, passes = claimed
            try:
                await self._pass(erasure, passes + 1)
            except Exception:
                log.exception("Erasure %s failed, and will be tried again", key_of(erasure))

    async def _pass(self, erasure: Erasure, number: int) -> None:
        organisation_id, target = erasure.organisation_id, erasure.target
        for remove in self._removers.get(type(target), ()):
            await remove(organisation_id, target)
        if isinstance(target, WholeOrganisation):
            await remove_rows(self._database, self._service, organisation_id, spared_id=key_of(erasure))
        if isinstance(target, self._announced):
            await self.announce(organisation_id, target)
        await self._tombstones.record_pass(erasure, number)
