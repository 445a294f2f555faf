from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from greenroom_catalog.agents import Agents
from greenroom_catalog.domain.record import TestLimits
from greenroom_catalog.freezer import Freezer
from greenroom_catalog.records import AgentRecords
from greenroom_catalog.saved_tests import SavedTests
from greenroom_common.dispatch import Handlers, handlers_in
from greenroom_common.infrastructure import Infrastructure


@asynccontextmanager
async def running(infrastructure: Infrastructure) -> AsyncIterator[Handlers]:
    documents, settings = infrastructure.documents, infrastructure.settings
    limits: TestLimits = {"replay": settings.max_replay_tests, "simulation": settings.max_simulation_tests}
    records = AgentRecords(infrastructure.database, documents)
    await records.prepare()
    yield handlers_in(
        Agents(records),
        SavedTests(records, limits),
        Freezer(records, documents, limits, can_search=bool(settings.search_url)),
    )
