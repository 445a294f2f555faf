from collections.abc import AsyncIterator, Sequence

from greenroom_catalog.domain import freezing
from greenroom_catalog.domain.freezing import Halves
from greenroom_catalog.domain.record import AgentRecord, TestLimits, require_within_limits
from greenroom_catalog.records import AgentRecords
from greenroom_catalog.saved_tests import size_of
from greenroom_common.api.paging import in_portions
from greenroom_common.ids import new_id
from greenroom_common.messages.documents import rubric_ref, script_ref
from greenroom_common.messages.inputs import FrozenInputs
from greenroom_common.requests.catalog import FreezeInputs
from greenroom_common.storage.documents import DocumentStore, encode


class Freezer:
    """Copies a run's tests into documents that the run owns, so that no later edit can reach them."""

    def __init__(self, records: AgentRecords, documents: DocumentStore, limits: TestLimits) -> None:
        self._records = records
        self._documents = documents
        self._limits = limits

    async def freeze(self, request: FreezeInputs) -> FrozenInputs:
        return await self._records.reading(request, lambda record: self._freeze(request, record))

    async def _freeze(self, request: FreezeInputs, record: AgentRecord) -> FrozenInputs:
        current = record.revisions[-1].config
        agent = request.agent or await self._records.config(request.organisation_id, current)
        folder = f"{request.owner}/{new_id('inputs')[:15]}"
        inputs = FrozenInputs(
            agent_id=record.id,
            revision=None if request.agent else len(record.revisions),
            agent_ref=f"{folder}/agent" if request.agent else current.ref,
            agent_model=agent.model,
            settings=freezing.resolve_settings(request.settings, agent),
            folder=folder,
            tests=[],
        )
        bodies = {inputs.agent_ref: encode(request.agent)} if request.agent else {}
        async for portion in self._tests(request, record):
            for halves in portion:
                ref = inputs.test_ref(len(inputs.tests))
                bodies |= {script_ref(ref): halves.script, rubric_ref(ref): halves.rubric}
                inputs.tests.append(halves.facts)
            await self._documents.put(request.organisation_id, bodies, request.expires_at)
            bodies = {}
        return inputs

    async def _tests(self, request: FreezeInputs, record: AgentRecord) -> AsyncIterator[Sequence[Halves]]:
        if request.tests is not None:
            kinds = [test.kind for test in request.tests]
            require_within_limits(kinds, self._limits, grown=set(kinds))
            brought = freezing.choose_brought(request.tests, request.test_ids, request.kind)
            freezing.require_runnable(len(brought), request.settings.repeats)
            yield [freezing.part(test, version=None) for test in brought]
            return
        entries = freezing.choose_saved(record, request.test_ids, request.kind)
        freezing.require_runnable(len(entries), request.settings.repeats)
        for portion in in_portions(entries, size_of):
            definitions = await self._records.definitions(request.organisation_id, portion)
            yield [freezing.part(test, entry.version) for entry, test in zip(portion, definitions, strict=True)]
