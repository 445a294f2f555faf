"""What the models that draft tests are given."""

from collections import Counter
from collections.abc import Sequence
from datetime import timedelta
from typing import Any

from greenroom_catalog.conversation_store import ASKED_CHARACTERS, ASKED_MESSAGES, ConversationStore
from greenroom_catalog.domain.record import AgentRecord, TestLimits, require_within_limits
from greenroom_catalog.records import AgentRecords
from greenroom_common import clock
from greenroom_common.api.agents import AgentConfig
from greenroom_common.api.tests import ReplayTest, TestDefinition
from greenroom_common.ids import new_id
from greenroom_common.messages.forecasts import FrozenTraffic, Traffic
from greenroom_common.messages.inputs import DraftingContext
from greenroom_common.requests.catalog import AgentRequest, FreezeTraffic, GetDraftingContext
from greenroom_common.storage.documents import DocumentStore, encode

SAMPLE = 4000
INSTRUCTION_CHARACTERS = 6000
MOST_TAGS = 50
# The sender's clock, or its time zone, may be ahead of ours.
LEEWAY = timedelta(days=1)
# A forecast removes its traffic when it ends. This is for one that never starts.
TRAFFIC_LIFE = timedelta(hours=6)


class TrafficFreezer:
    def __init__(
        self, records: AgentRecords, conversations: ConversationStore, documents: DocumentStore, limits: TestLimits
    ) -> None:
        self._limits = limits
        self._records = records
        self._conversations = conversations
        self._documents = documents

    async def context(self, request: GetDraftingContext) -> DraftingContext:
        return await self._context(request, await self._records.load(request))

    async def freeze(self, request: FreezeTraffic) -> FrozenTraffic:
        new = request.new
        kinds = [test.kind for test in new.tests]
        require_within_limits(kinds, self._limits, grown=set(kinds))

        async def tested_and_context(record: AgentRecord) -> tuple[list[str], list[str], DraftingContext]:
            tested = [
                _asks(test)
                async for portion in self._records.portions(request.organisation_id, record.tests)
                for _, test in portion
            ]
            sources = sorted({each for test in record.tests for each in test.conversation_ids})
            context = await self._context(request, record, new.agent, new.tests)
            return [*tested, *map(_asks, new.tests)], sources, context

        tested, sources, context = await self._records.reading(request, tested_and_context)
        until = clock.now()
        since = until - timedelta(days=new.days)
        total, asked = await self._conversations.sample(request, since, until + LEEWAY, SAMPLE)
        ref = f"{request.owner}/{new_id('traffic')}" if asked else None
        if ref:
            traffic = Traffic(
                asked=asked, tested=tested, tested_from=sources, instructions=context.instructions, tags=context.tags
            )
            expires_at = min(request.expires_at or until + TRAFFIC_LIFE, until + TRAFFIC_LIFE)
            await self._documents.put(request.organisation_id, {ref: encode(traffic)}, expires_at)
        return FrozenTraffic(agent_id=request.agent_id, ref=ref, conversations=total, since=since, until=until)

    async def _context(
        self,
        request: AgentRequest[Any],
        record: AgentRecord,
        agent: AgentConfig | None = None,
        brought: Sequence[TestDefinition] = (),
    ) -> DraftingContext:
        agent = agent or await self._records.config(request.organisation_id, record.revisions[-1].config)
        tags = Counter(tag for test in record.tests for tag in test.tags)
        tags.update(tag for test in brought for tag in test.tags)
        return DraftingContext(
            agent_model=agent.model,
            instructions="\n".join([agent.instructions, *agent.guardrails])[:INSTRUCTION_CHARACTERS],
            tags=[tag for tag, _ in tags.most_common(MOST_TAGS)],
        )


def _asks(test: TestDefinition) -> str:
    if not isinstance(test, ReplayTest):
        return test.goal
    asked = [message.text[:ASKED_CHARACTERS] for message in test.conversation if message.role == "customer"]
    return "\n".join(asked[-ASKED_MESSAGES:])
