from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from greenroom_catalog.agents import Agents
from greenroom_catalog.conversation_store import ConversationStore
from greenroom_catalog.conversations import Conversations
from greenroom_catalog.domain.record import TestLimits
from greenroom_catalog.erasing import Erasing
from greenroom_catalog.freezer import Freezer
from greenroom_catalog.imports import Imports
from greenroom_catalog.records import AgentRecords
from greenroom_catalog.saved_tests import SavedTests
from greenroom_catalog.traffic import TrafficFreezer
from greenroom_common.bus.consuming import consume
from greenroom_common.bus.topics import CONVERSATION_INTAKE
from greenroom_common.dispatch import Handlers, handlers_in
from greenroom_common.infrastructure import Infrastructure
from greenroom_common.jobs.erasing import Eraser
from greenroom_common.requests.erasure import EraseInCatalog


@asynccontextmanager
async def running(infrastructure: Infrastructure) -> AsyncIterator[Handlers]:
    documents, settings = infrastructure.documents, infrastructure.settings
    limits: TestLimits = {"replay": settings.max_replay_tests, "simulation": settings.max_simulation_tests}
    eraser = Eraser(EraseInCatalog, infrastructure)
    records, store = (
        AgentRecords(infrastructure.database, documents, eraser),
        ConversationStore(infrastructure.database),
    )
    await records.prepare()
    await store.prepare()
    tests = SavedTests(records, limits)
    conversations = Conversations(store, records, tests)
    consume(infrastructure.bus, CONVERSATION_INTAKE, "catalog", conversations.on_intake)
    handlers = handlers_in(
        Agents(records),
        tests,
        conversations,
        Imports(records, limits),
        Freezer(records, documents, limits, can_search=bool(settings.search_url)),
        TrafficFreezer(records, store, documents, limits),
        Erasing(eraser, records, store, documents),
    )
    async with eraser.running():
        yield {**handlers, **eraser.handlers}
