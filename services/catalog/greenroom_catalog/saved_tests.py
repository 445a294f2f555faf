import unicodedata
from collections.abc import Sequence
from typing import Any

from greenroom_catalog.domain import record as rules
from greenroom_catalog.domain.freezing import text_key
from greenroom_catalog.domain.importing import content_key
from greenroom_catalog.domain.record import AgentRecord, OriginEntry, TestEntry, TestLimits
from greenroom_catalog.records import AgentRecords, NewTexts
from greenroom_common import clock
from greenroom_common.api.forecasts import DraftToSave
from greenroom_common.api.paging import BY_NUMBER, Page
from greenroom_common.api.problems import Invalid
from greenroom_common.api.tests import Origin, ReplayTest, SavedTest, TestDefinition
from greenroom_common.digests import digest
from greenroom_common.requests import catalog as requests


class SavedTests:
    def __init__(self, records: AgentRecords, limits: TestLimits) -> None:
        self._records = records
        self._limits = limits

    async def list(self, request: requests.ListTests) -> Page[SavedTest]:
        after = request.paging.position(BY_NUMBER) or 0

        async def read(record: AgentRecord) -> Page[SavedTest]:
            entries: Sequence[TestEntry] = [
                test
                for test in record.tests
                if test.position > after
                and request.kind in {None, test.kind}
                and (request.tag is None or request.tag in test.tags)
            ]
            if request.search:
                entries = await self._matching(request.organisation_id, entries, request.search, request.paging.limit)
            entries, cursor = request.paging.cut(entries, lambda test: test.position, lambda test: test.size)
            return Page[SavedTest](items=await self._shown(request, entries), next_cursor=cursor)

        return await self._records.reading(request, read)

    async def tags(self, request: requests.ListTags) -> Sequence[str]:
        record = await self._records.load(request)
        return sorted({tag for test in record.tests for tag in test.tags}, key=lambda tag: (tag.casefold(), tag))

    async def create(self, request: requests.CreateTest) -> SavedTest:
        return await self.add(request, request.definition, request.creation_id)

    async def add(
        self,
        request: requests.AgentRequest[SavedTest],
        test: TestDefinition,
        creation_id: str,
        origin: Origin | None = None,
    ) -> SavedTest:
        texts = NewTexts(request.agent_id)
        entry = new_entry(texts, test.model_copy(update={"id": test.id or creation_id}), creation_id, origin)
        await self._records.change(request, texts, lambda record: rules.add_test(record, entry, self._limits))
        return await self._read(request, entry.id)

    async def save_drafts(self, request: requests.SaveDrafts) -> Sequence[SavedTest]:
        texts = NewTexts(request.agent_id)
        entries = [_draft_entry(texts, request, place, draft) for place, draft in enumerate(request.drafts)]
        await self._records.change(request, texts, lambda record: rules.add_drafts(record, entries, self._limits))
        return await self._records.reading(
            request, lambda record: self._shown(request, [record.test(entry.id) for entry in entries])
        )

    async def get(self, request: requests.GetTest) -> SavedTest:
        return await self._read(request, request.test_id)

    async def edit(self, request: requests.EditTest) -> SavedTest:
        if request.definition.id not in {None, request.test_id}:
            raise Invalid.field("id", "A test keeps its id")
        texts = NewTexts(request.agent_id)
        definition = request.definition.model_copy(update={"id": request.test_id})
        entry = new_entry(texts, definition, creation_id="")
        record = await self._records.change(
            request, texts, lambda record: rules.edit_test(record, entry, request.expected_version)
        )
        kept = record.test(entry.id)
        return saved(kept, definition, *await self._records.origins(request.organisation_id, [kept]))

    async def delete(self, request: requests.DeleteTest) -> None:
        await self._records.change(
            request,
            NewTexts(request.agent_id),
            lambda record: rules.remove_test(record, request.test_id, request.expected_version),
        )

    async def _read(self, request: requests.AgentRequest[SavedTest], test_id: str) -> SavedTest:
        async def read(record: AgentRecord) -> SavedTest:
            return (await self._shown(request, [record.test(test_id)]))[0]

        return await self._records.reading(request, read)

    async def _shown(self, request: requests.AgentRequest[Any], entries: Sequence[TestEntry]) -> Sequence[SavedTest]:
        definitions = await self._records.definitions(request.organisation_id, entries)
        origins = await self._records.origins(request.organisation_id, entries)
        return [*map(saved, entries, definitions, origins, strict=True)]

    async def _matching(
        self, organisation_id: str, entries: Sequence[TestEntry], search: str, page_size: int
    ) -> Sequence[TestEntry]:
        """Reads no further than it takes to know that another page follows."""
        wanted, found = _folded(search), []
        async for portion in self._records.portions(organisation_id, entries):
            for entry, test in portion:
                if any(wanted in _folded(text) for text in (*test.texts, *test.tags)):
                    found.append(entry)
            if len(found) > page_size:
                break
        return found


def _folded(text: str) -> str:
    """An accented letter can be one character or two, and both look the same to whoever searches."""
    return unicodedata.normalize("NFC", text.casefold())


def new_entry(texts: NewTexts, test: TestDefinition, creation_id: str, origin: Origin | None = None) -> TestEntry:
    assert test.id is not None
    definition, now = texts.add("test", test), clock.now()
    return TestEntry(
        id=test.id,
        version=1,
        kind=test.kind,
        tags=test.tags,
        definition=definition,
        text_key=text_key(test),
        content_key=content_key(test),
        origin=origin
        and OriginEntry(source=origin.source, message_id=origin.message_id, text=texts.add("origin", origin)),
        creation_id=creation_id,
        creation_digest=definition.digest,
        created_at=now,
        updated_at=now,
    )


def _draft_entry(texts: NewTexts, request: requests.SaveDrafts, place: int, draft: DraftToSave) -> TestEntry:
    if draft.id not in request.sources:
        raise Invalid.field(f"drafts[{place}].id", f"This forecast has no draft {draft.id!r}")
    test_id = f"test_{digest(request.forecast_id, draft.id)}"
    test = ReplayTest(id=test_id, conversation=draft.conversation, expectation=draft.expectation, tags=draft.tags)
    whole_request = digest(request.forecast_id, *(each.model_dump_json() for each in request.drafts))
    return new_entry(texts, test, f"{request.creation_id}/{place}").model_copy(
        update={"drafted_from": request.sources[draft.id], "creation_digest": whole_request}
    )


def saved(entry: TestEntry, definition: TestDefinition, origin: Origin | None) -> SavedTest:
    return SavedTest(
        id=entry.id,
        version=entry.version,
        definition=definition,
        created_at=entry.created_at,
        updated_at=entry.updated_at,
        origin=origin,
    )
