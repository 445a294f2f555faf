"""Saving an agent and many tests in one step."""

from collections.abc import AsyncIterator, Iterable, Sequence
from typing import Any

from greenroom_catalog.domain.importing import contested, core_key, import_tests, match_tests, unmentioned_fields
from greenroom_catalog.domain.record import AgentRecord, RevisionEntry, TestEntry, TestLimits, revise
from greenroom_catalog.records import AgentRecords, NewTexts
from greenroom_catalog.saved_tests import new_entry
from greenroom_common import clock
from greenroom_common.api.agents import AgentConfig
from greenroom_common.api.problems import Conflict
from greenroom_common.api.suites import Imported, TestImport
from greenroom_common.api.tests import TestDefinition
from greenroom_common.ids import new_id
from greenroom_common.requests.catalog import AgentRequest, FindAgent, ImportTests, PushSuite


class Imports:
    def __init__(self, records: AgentRecords, limits: TestLimits) -> None:
        self._records = records
        self._limits = limits

    async def import_tests(self, request: ImportTests) -> Imported:
        return await self._into_existing(request, request.given, None)

    async def push(self, request: PushSuite) -> Imported:
        given = request.given
        while True:
            found = await self._records.summaries(request.organisation_id, given.agent.name, None, 1)
            agent = FindAgent(
                organisation_id=request.organisation_id, agent_id=found[0].id if found else new_id("agent")
            )
            if found:
                return await self._into_existing(agent, given, given.agent)
            texts = NewTexts(agent.agent_id)
            empty = AgentRecord(id=agent.agent_id, name=given.agent.name, revisions=[_revision(texts, given.agent)])
            record, ids = await self._imported(agent, empty, given, texts)
            try:
                await self._records.create(agent, record, texts)
            except Conflict:
                continue  # someone else has just created it
            return _report(empty, record, ids).model_copy(update={"revised": True})

    async def _into_existing(
        self, request: AgentRequest[Any], given: TestImport, config: AgentConfig | None
    ) -> Imported:
        texts, reports = NewTexts(request.agent_id), []

        async def apply(before: AgentRecord) -> AgentRecord:
            revised = revise(before, config.name, _revision(texts, config), None) if config else before
            after, ids = await self._imported(request, revised, given, texts)
            reports.append(_report(before, after, ids))
            return after

        await self._records.change_reading(request, texts, apply)
        return reports[-1]

    async def _imported(
        self, request: AgentRequest[Any], record: AgentRecord, given: TestImport, texts: NewTexts
    ) -> tuple[AgentRecord, list[str]]:
        rivals = self._definitions(request.organisation_id, contested(record, given.tests))
        core_keys = {test_id: core_key(saved) async for test_id, saved in rivals}
        tests, matches = given.tests, match_tests(record, given.tests, core_keys)
        if given.keep_unmentioned and (fields := unmentioned_fields(tests)):
            tests = await self._keeping(request.organisation_id, fields, tests, matches)
        return import_tests(
            record, tests, matches, lambda test: new_entry(texts, test, ""), self._limits, prune=given.prune
        )

    async def _keeping(
        self,
        organisation_id: str,
        fields: Sequence[str],
        tests: Sequence[TestDefinition],
        matches: Sequence[TestEntry | None],
    ) -> list[TestDefinition]:
        kept = {
            test_id: {name: getattr(saved, name) for name in fields}
            async for test_id, saved in self._definitions(organisation_id, filter(None, matches))
        }
        return [
            test.model_copy(update=kept[match.id]) if match else test
            for test, match in zip(tests, matches, strict=True)
        ]

    async def _definitions(
        self, organisation_id: str, entries: Iterable[TestEntry]
    ) -> AsyncIterator[tuple[str, TestDefinition]]:
        async for portion in self._records.portions(organisation_id, entries):
            for entry, saved in portion:
                yield entry.id, saved


def _revision(texts: NewTexts, config: AgentConfig) -> RevisionEntry:
    return RevisionEntry(config=texts.add("revision", config), created_at=clock.now())


def _report(before: AgentRecord, after: AgentRecord, ids: list[str]) -> Imported:
    old, new = {test.position: test for test in before.tests}, {test.id: test for test in after.tests}
    earlier = {test_id: old.get(new[test_id].position) for test_id in ids}
    kept = {test.position for test in after.tests}
    return Imported(
        agent=after.summary,
        revised=len(after.revisions) > len(before.revisions),
        created=[test_id for test_id, was in earlier.items() if was is None],
        updated=[test_id for test_id, was in earlier.items() if was and was != new[test_id]],
        unchanged=[test_id for test_id, was in earlier.items() if was == new[test_id]],
        deleted=[test.id for test in before.tests if test.position not in kept],
    )
