import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

from greenroom_common.bus.memory import MemoryBus
from greenroom_common.bus.port import Bus
from greenroom_common.egress.client import Egress
from greenroom_common.meter.meter import Meter
from greenroom_common.models.client import ModelClient
from greenroom_common.settings import Settings
from greenroom_common.storage import mongo
from greenroom_common.storage.documents import DocumentStore
from greenroom_common.storage.secrets import SecretStore


@dataclass(frozen=True)
class Infrastructure:
    """What a process gives the services that run in it."""

    settings: Settings
    database: mongo.Database
    documents: DocumentStore
    bus: Bus
    secrets: SecretStore
    egress: Egress
    meter: Meter

    @property
    def alone(self) -> bool:
        """Whether this process is the whole stack."""
        return isinstance(self.bus, MemoryBus)


@asynccontextmanager
async def connected(settings: Settings, bus: Bus) -> AsyncIterator[Infrastructure]:
    assert settings.mongo_url is not None
    database = mongo.connect(settings.mongo_url.get_secret_value(), settings.namespace)
    try:
        async with assembled(settings, database, bus) as infrastructure:
            yield infrastructure
    finally:
        database.client.close()


@asynccontextmanager
async def assembled(settings: Settings, database: mongo.Database, bus: Bus) -> AsyncIterator[Infrastructure]:
    models, egress = ModelClient(settings), Egress(settings)
    try:
        documents = DocumentStore(database)
        meter, secrets = Meter(database, settings, models), SecretStore(database, settings)
        await asyncio.gather(documents.prepare(), meter.ledger.prepare(), secrets.prepare())
        yield Infrastructure(settings, database, documents, bus, secrets, egress, meter)
    finally:
        await bus.close()
        await models.close()
        await egress.close()
