"""Saving an agent and many tests in one step."""

from typing import Any

from greenroom_catalog.domain.importing import import_tests
from greenroom_catalog.domain.record import AgentRecord, RevisionEntry, TestLimits, revise
from greenroom_catalog.records import AgentRecords, NewTexts
from greenroom_catalog.saved_tests import new_entry
from greenroom_common import clock
from greenroom_common.api.agents import AgentConfig
from greenroom_common.api.problems import Conflict
from greenroom_common.api.suites import Imported, TestImport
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
            record, ids = self._imported(empty, given, texts)
            try:
                await self._records.create(agent, record, texts)
            except Conflict:
                continue  # someone else has just created it
            return _report(empty, record, ids).model_copy(update={"revised": True})

    async def _into_existing(
        self, request: AgentRequest[Any], given: TestImport, config: AgentConfig | None
    ) -> Imported:
        texts, reports = NewTexts(request.agent_id), []

        def apply(before: AgentRecord) -> AgentRecord:
            revised = revise(before, config.name, _revision(texts, config), None) if config else before
            after, ids = self._imported(revised, given, texts)
            reports.append(_report(before, after, ids))
            return after

        await self._records.change(request, texts, apply)
        return reports[-1]

    def _imported(self, record: AgentRecord, given: TestImport, texts: NewTexts) -> tuple[AgentRecord, list[str]]:
        return import_tests(
            record, given.tests, lambda test: new_entry(texts, test, ""), self._limits, prune=given.prune
        )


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
