from collections.abc import AsyncIterator, Sequence

from greenroom_catalog.domain import freezing
from greenroom_catalog.domain.freezing import Halves
from greenroom_catalog.domain.record import AgentRecord, TestEntry, TestLimits, require_within_limits
from greenroom_catalog.domain.run_settings import require_repeats_allowed, resolve_settings, run_options
from greenroom_catalog.records import AgentRecords
from greenroom_common import sandbox
from greenroom_common.api.runs import NewRun, RunOptions
from greenroom_common.api.tests import SimulationTest, TestDefinition
from greenroom_common.ids import new_id
from greenroom_common.messages.documents import rubric_ref, script_ref
from greenroom_common.messages.inputs import FrozenInputs
from greenroom_common.requests.catalog import FreezeInputs, GetRunOptions, SizeRun
from greenroom_common.storage.documents import DocumentStore, encode


class Freezer:
    """Copies a run's tests into documents that the run owns, so that no later edit can reach them."""

    def __init__(self, records: AgentRecords, documents: DocumentStore, limits: TestLimits, can_search: bool) -> None:
        self._records = records
        self._documents = documents
        self._limits = limits
        self._can_search = can_search

    async def options(self, request: GetRunOptions) -> RunOptions:
        record = await self._records.load(request)
        agent = await self._records.config(request.organisation_id, record.revisions[-1].config)
        return run_options(agent, request.platform, can_search=self._can_search)

    async def size(self, request: SizeRun) -> tuple[int, int]:
        new = request.new

        async def measure(record: AgentRecord) -> tuple[int, int]:
            brought, entries = self._choose(new, record)
            turns = sum(test.max_turns for test in await self._simulations(request.organisation_id, brought, entries))
            return (len(brought) + len(entries)) * new.settings.repeats, turns * new.settings.repeats

        return await self._records.reading(request, measure)

    async def freeze(self, request: FreezeInputs) -> FrozenInputs:
        return await self._records.reading(request, lambda record: self._freeze(request, record))

    async def _freeze(self, request: FreezeInputs, record: AgentRecord) -> FrozenInputs:
        current = record.revisions[-1].config
        agent = request.agent or await self._records.config(request.organisation_id, current)
        brought, entries = self._choose(request, record)
        kinds = {test.kind for test in brought} | {entry.kind for entry in entries}
        settings = resolve_settings(request.settings, agent, kinds, can_search=self._can_search)
        actions = sandbox.read_only_actions(agent, settings.simulation_platform)
        simulations = await self._simulations(request.organisation_id, brought, entries) if actions else []
        if any(test.allow_read_only for test in simulations):
            require_repeats_allowed(request.settings, actions[0])
        folder = f"{request.owner}/{new_id('inputs')[:15]}"
        inputs = FrozenInputs(
            agent_id=record.id,
            revision=None if request.agent else len(record.revisions),
            agent_ref=f"{folder}/agent" if request.agent else current.ref,
            agent_model=agent.model,
            external=agent.endpoint is not None,
            acting_kinds=sandbox.acting_kinds(agent, settings),
            partial=request.test_ids is not None or request.kind is not None,
            settings=settings,
            folder=folder,
            tests=[],
        )
        bodies = {inputs.agent_ref: encode(request.agent)} if request.agent else {}
        await self._documents.unclaimed.note(request.organisation_id, folder)
        parted = freezing.part_brought(record, brought, request.drafted_from) if brought else []
        async for portion in self._parted(request.organisation_id, parted, entries):
            for halves in portion:
                ref = inputs.test_ref(len(inputs.tests))
                bodies |= {script_ref(ref): halves.script, rubric_ref(ref): halves.rubric}
                inputs.tests.append(halves.facts)
            await self._documents.put(request.organisation_id, bodies, request.expires_at)
            bodies = {}
        return inputs

    def _choose(
        self, request: FreezeInputs | NewRun, record: AgentRecord
    ) -> tuple[list[TestDefinition], list[TestEntry]]:
        brought, entries = [], []
        if request.tests is None:
            entries = freezing.choose_saved(record, request.test_ids, request.kind)
        else:
            kinds = [test.kind for test in request.tests]
            require_within_limits(kinds, self._limits, grown=set(kinds))
            brought = freezing.choose_brought(request.tests, request.test_ids, request.kind)
        freezing.require_runnable(len(brought) + len(entries), request.settings.repeats)
        return brought, entries

    async def _simulations(
        self, organisation_id: str, brought: Sequence[TestDefinition], entries: Sequence[TestEntry]
    ) -> list[SimulationTest]:
        saved = await self._records.definitions(
            organisation_id, [each for each in entries if each.kind == "simulation"]
        )
        return [test for test in (*brought, *saved) if isinstance(test, SimulationTest)]

    async def _parted(
        self, organisation_id: str, brought: Sequence[Halves], entries: Sequence[TestEntry]
    ) -> AsyncIterator[Sequence[Halves]]:
        if brought:
            yield brought
        async for portion in self._records.portions(organisation_id, entries):
            yield [
                freezing.part(test, entry.version, entry.conversation_id, entry.drafted_from) for entry, test in portion
            ]
