"""Keeps agent records in MongoDB, and their texts in the document store."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple
from weakref import WeakValueDictionary

from cachetools import LRUCache
from pydantic import BaseModel, TypeAdapter
from pymongo.errors import DuplicateKeyError

from greenroom_catalog.domain.record import AgentRecord, StoredText, TestEntry
from greenroom_common.api.agents import AgentConfig, AgentSummary
from greenroom_common.api.paging import in_portions
from greenroom_common.api.problems import Conflict, Invalid, NotFound, Problem
from greenroom_common.api.tests import Origin, TestDefinition
from greenroom_common.caching import Once
from greenroom_common.digests import digest
from greenroom_common.ids import new_id
from greenroom_common.jobs.erasing import Eraser
from greenroom_common.messages.erasures import WholeAgent, WholeOrganisation
from greenroom_common.requests.catalog import AgentRequest
from greenroom_common.storage.documents import DocumentMissing, DocumentStore, encode
from greenroom_common.storage.mongo import Database, Row

FORMAT = 1
CACHED_CONFIGS = 32
# Tests, revisions and deletions, of about 3 kB each.
CACHED_ENTRIES = 10_000
_CONFIG = TypeAdapter(AgentConfig)
_DEFINITION: TypeAdapter[TestDefinition] = TypeAdapter(TestDefinition)


class NewTexts:
    """Texts that a change may come to refer to."""

    def __init__(self, agent_id: str) -> None:
        self._agent_id = agent_id
        self.bodies: dict[str, bytes] = {}

    def add(self, kind: str, document: BaseModel) -> StoredText:
        ref, body = f"{self._agent_id}/{new_id(kind)}", encode(document)
        self.bodies[ref] = body
        return StoredText(ref=ref, digest=digest(body), size=len(body))


class _Stamped(NamedTuple):
    stamp: int
    record: AgentRecord

    @property
    def entries(self) -> int:
        return len(self.record.tests) + len(self.record.revisions) + len(self.record.deleted)


class AgentRecords:
    def __init__(self, database: Database, documents: DocumentStore, eraser: Eraser) -> None:
        self._eraser = eraser
        self._rows = database["catalog.agents"]
        self._documents = documents
        self._configs: Once[tuple[str, str], AgentConfig] = Once(CACHED_CONFIGS)
        self._parsed: LRUCache[str, _Stamped] = LRUCache(CACHED_ENTRIES, lambda each: each.entries)
        self._locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    async def prepare(self) -> None:
        await self._rows.create_index([("organisation_id", 1), ("summary.name", 1)], unique=True)

    async def summaries(
        self, organisation_id: str, name: str | None, after: str | None, most: int
    ) -> list[AgentSummary]:
        names = {"$gt": after or "", **({} if name is None else {"$eq": name})}
        rows = self._rows.find({"organisation_id": organisation_id, "summary.name": names}, {"summary": 1})
        return [AgentSummary(**row["summary"]) async for row in rows.sort("summary.name").limit(most)]

    async def summary[Reply](self, request: AgentRequest[Reply]) -> AgentSummary:
        return AgentSummary(**(await self._row(request, {"summary": 1}))["summary"])

    async def load[Reply](self, request: AgentRequest[Reply]) -> AgentRecord:
        return (await self._current(request)).record

    async def reading[Reply, Read](
        self, request: AgentRequest[Reply], read: Callable[[AgentRecord], Awaitable[Read]]
    ) -> Read:
        """Starts again if an edit removes a text between reading the record and reading the text."""
        return await self._reading(request, lambda current: read(current.record))

    async def config(self, organisation_id: str, text: StoredText) -> AgentConfig:
        return await self._configs.get(
            (organisation_id, text.ref), lambda: self._documents.get(organisation_id, text.ref, _CONFIG)
        )

    async def definitions(self, organisation_id: str, tests: Sequence[TestEntry]) -> list[TestDefinition]:
        bodies = await self._documents.bodies(organisation_id, [test.definition.ref for test in tests])
        return [_DEFINITION.validate_json(body) for body in bodies]

    async def portions(
        self, organisation_id: str, tests: Iterable[TestEntry]
    ) -> AsyncIterator[list[tuple[TestEntry, TestDefinition]]]:
        """Reads only a few megabytes at a time."""
        for portion in in_portions(tests, lambda test: test.size):
            yield list(zip(portion, await self.definitions(organisation_id, portion), strict=True))

    async def origins(self, organisation_id: str, tests: Sequence[TestEntry]) -> list[Origin | None]:
        refs = [test.origin.text.ref for test in tests if test.origin]
        bodies = iter(await self._documents.bodies(organisation_id, refs) if refs else ())
        return [Origin.model_validate_json(next(bodies)) if test.origin else None for test in tests]

    async def create[Reply](self, request: AgentRequest[Reply], record: AgentRecord, texts: NewTexts) -> AgentRecord:
        """Returns the record that has this id: the new one, or one made by an earlier try."""
        # An id follows from an idempotency key, and a later pass of the erasure would take the new agent too.
        if await self._eraser.has_erased(request.organisation_id, WholeAgent(agent_id=record.id), WholeOrganisation()):
            raise Invalid.field("Idempotency-Key", "The agent or organisation that this key created has been deleted")
        await self._documents.put(request.organisation_id, {ref: texts.bodies[ref] for ref in record.refs})
        try:
            await self._rows.insert_one({"_id": _key(request), **_columns(request, record, stamp=1)})
        except DuplicateKeyError:
            await self._documents.erase(request.organisation_id, *record.refs)
            try:
                return await self.load(request)
            except NotFound:
                raise _name_taken(record) from None
        return record

    async def change[Reply](
        self, request: AgentRequest[Reply], texts: NewTexts, apply: Callable[[AgentRecord], AgentRecord]
    ) -> AgentRecord:
        async def at_once(record: AgentRecord) -> AgentRecord:
            return apply(record)

        return await self.change_reading(request, texts, at_once)

    async def change_reading[Reply](
        self, request: AgentRequest[Reply], texts: NewTexts, apply: Callable[[AgentRecord], Awaitable[AgentRecord]]
    ) -> AgentRecord:
        """For a change that depends on saved texts."""

        async def applied(current: _Stamped) -> tuple[_Stamped, AgentRecord]:
            return current, await apply(current.record)

        stored: set[str] = set()
        # The lock only spares retries. The stamp is what protects against other replicas.
        async with self._locks.setdefault(_key(request), asyncio.Lock()):
            try:
                while True:
                    (stamp, before), after = await self._reading(request, applied)
                    old_refs, new_refs = before.refs, after.refs
                    needed = {ref: texts.bodies[ref] for ref in new_refs - old_refs - stored}
                    await self._documents.put(request.organisation_id, needed)
                    stored |= needed.keys()
                    if after == before or await self._swap(request, after, stamp):
                        break
            except Problem:
                await self._documents.erase(request.organisation_id, *stored)
                raise
        await self._documents.erase(request.organisation_id, *(old_refs | stored) - new_refs)
        return after

    async def remove[Reply](self, request: AgentRequest[Reply]) -> None:
        await self._rows.delete_one({"_id": _key(request)})
        self._parsed.pop(_key(request), None)
        await self._documents.erase(request.organisation_id, request.agent_id)

    async def _swap[Reply](self, request: AgentRequest[Reply], record: AgentRecord, stamp: int) -> bool:
        try:
            swapped = await self._rows.update_one(
                {"_id": _key(request), "stamp": stamp}, {"$set": _columns(request, record, stamp + 1)}
            )
        except DuplicateKeyError:
            raise _name_taken(record) from None
        if swapped.matched_count:
            self._remember(request, _Stamped(stamp + 1, record))
        return swapped.matched_count == 1

    async def _reading[Reply, Read](
        self, request: AgentRequest[Reply], read: Callable[[_Stamped], Awaitable[Read]]
    ) -> Read:
        current = await self._current(request)
        while True:
            try:
                return await read(current)
            except DocumentMissing:
                stale, current = current, await self._current(request)
                if current.stamp == stale.stamp:
                    raise

    async def _current[Reply](self, request: AgentRequest[Reply]) -> _Stamped:
        """The stamp is read every time, so another replica's change holds at once. Only parsing is spared."""
        if known := self._parsed.get(_key(request)):
            row = await self._row(request, {"stamp": 1, "summary": 1})
            # Stamps begin again if an id is used again, long after a deletion. The summary's times tell those apart.
            if (row["stamp"], AgentSummary(**row["summary"])) == (known.stamp, known.record.summary):
                return known
        row = await self._row(request)
        return self._remember(request, _Stamped(row["stamp"], AgentRecord.model_validate_json(row["record"])))

    def _remember[Reply](self, request: AgentRequest[Reply], current: _Stamped) -> _Stamped:
        with suppress(ValueError):  # it is larger than the whole cache
            self._parsed[_key(request)] = current
        return current

    async def _row[Reply](self, request: AgentRequest[Reply], fields: Row | None = None) -> Row:
        row = await self._rows.find_one({"_id": _key(request)}, fields)
        if row is None:
            raise NotFound(f"There is no agent {request.agent_id!r}.")
        return row


def _key[Reply](request: AgentRequest[Reply]) -> str:
    return f"{request.organisation_id}/{request.agent_id}"


def _columns[Reply](request: AgentRequest[Reply], record: AgentRecord, stamp: int) -> Row:
    return {
        "format": FORMAT,
        "organisation_id": request.organisation_id,
        "stamp": stamp,
        "summary": record.summary.model_dump(),
        "record": record.model_dump_json(),
    }


def _name_taken(record: AgentRecord) -> Conflict:
    return Conflict(f"There is already an agent named {record.name!r}.")
