"""Run summaries, finished cases and each test's latest result. All can be dropped and rebuilt from the log."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from weakref import WeakValueDictionary

from pymongo import DeleteOne, ReplaceOne

from greenroom_common.api.outcomes import Outcome
from greenroom_common.api.problems import NotFound
from greenroom_common.api.results import CaseFacts
from greenroom_common.api.runs import Run
from greenroom_common.storage import mongo
from greenroom_common.storage.mongo import Collection, Database, Row
from greenroom_common.storage.streams import Commit
from greenroom_orchestrator.domain import views
from greenroom_orchestrator.domain.events import CaseFinished, Event
from greenroom_orchestrator.domain.state import RunState
from greenroom_orchestrator.domain.views import CaseRow
from greenroom_orchestrator.run_index import NEWEST, RunIndex

type RunCommit = Commit[RunState, Event]

# Of several trials, a test's row shows the one that most needs attention.
_ATTENTION: dict[Outcome, int] = {"passed": 0, "not_assessable": 1, "error": 2, "failed": 3}
RUNS_A_LOOKUP = 20


@dataclass(frozen=True, slots=True)
class Latest:
    run_id: str
    facts: CaseFacts


class ReadModels:
    def __init__(self, database: Database) -> None:
        self._runs = database["orchestrator.runs"]
        self._cases = database["orchestrator.cases"]
        self._latest = database["orchestrator.latest"]
        self.index = RunIndex(self._runs)
        self._changes: WeakValueDictionary[str, asyncio.Event] = WeakValueDictionary()

    async def prepare(self) -> None:
        agent = [("organisation_id", 1), ("agent_id", 1)]
        await asyncio.gather(
            self._runs.create_index([*agent, ("label", 1), *NEWEST]),
            self._runs.create_index([*agent, ("shelf", 1), *NEWEST]),
            self._runs.create_index([*agent, ("adopted_judge", 1), *NEWEST]),
            self._cases.create_index([("organisation_id", 1), ("run_id", 1), ("sequence", 1)]),
            self.index.prepare(),
            mongo.expire_rows(self._runs),
            mongo.expire_rows(self._cases),
        )

    async def drop(self) -> None:
        await asyncio.gather(self._runs.drop(), self._cases.drop(), self._latest.drop())

    async def project(self, *histories: Sequence[RunCommit]) -> None:
        """Each is one run's commits. Idempotent, and safe to repeat from an earlier version."""
        histories = tuple(commits for commits in histories if any(views.shows(each.events) for each in commits))
        lasts = [commits[-1] for commits in histories]
        cases: list[Row] = []
        latest: list[Row] = []
        for commits in histories:
            rows = [
                views.case_row(commit.state, event)
                for commit in commits
                for event in commit.events
                if isinstance(event, CaseFinished)
            ]
            cases += (_case_columns(commits[-1].state, row) for row in rows)
            latest += _latest_columns(commits[-1].state, rows)
        highest = {row["_id"]: row for row in sorted(latest, key=lambda row: row["rank"])}
        await asyncio.gather(
            mongo.insert_absent(self._cases, cases), _replace_lower_ranks(self._latest, list(highest.values()))
        )
        # Last, because readers take the summary's sequence as a promise that those cases are there.
        await _replace_lower_ranks(self._runs, [_run_columns(last.state, last.version) for last in lasts])
        for last in lasts:
            if change := self._changes.pop(last.stream, None):
                change.set()

    async def remove(self, organisation_id: str, agent_id: str, run_id: str) -> None:
        """Leaves what a rebuild would: where this run had a test's latest result, an earlier run's takes its place."""
        await self._runs.delete_one({"_id": run_id, "organisation_id": organisation_id})
        await self._cases.delete_many({"organisation_id": organisation_id, "run_id": run_id})
        own = {"_id": mongo.under(f"{organisation_id}/{agent_id}"), "run_id": run_id}
        if keys := await self._latest.distinct("_id", own):
            earlier = await self._latest_left(organisation_id, agent_id, {key.rpartition("/")[2] for key in keys})
            rows = [({"_id": key, "run_id": run_id}, earlier.get(key)) for key in keys]
            await self._latest.bulk_write([ReplaceOne(old, new) if new else DeleteOne(old) for old, new in rows])

    def next_change(self, run_id: str) -> asyncio.Event:
        """Set when this process next updates the run. Another replica's updates are found by polling."""
        return self._changes.setdefault(run_id, asyncio.Event())

    async def run(self, organisation_id: str, run_id: str, *, preview: bool = False) -> Run:
        row = await self._runs.find_one({"_id": run_id, "organisation_id": organisation_id})
        if row is None or (row["shelf"] == "previews") != preview:
            raise NotFound(f"There is no run {run_id!r}.")
        return Run.model_validate_json(row["view"])

    async def runs(
        self,
        organisation_id: str,
        agent_id: str,
        *,
        label: str | None,
        labelled: bool,
        before: tuple[datetime, str] | None,
        most: int,
    ) -> list[Run]:
        query: Row = {"organisation_id": organisation_id, "agent_id": agent_id}
        query |= {"shelf": "labelled" if labelled else "history"} if label is None else {"label": label}
        query |= mongo.before("started_at", "_id", before)
        rows = await self._runs.find(query).sort(NEWEST).limit(most).to_list()
        return [Run.model_validate_json(row["view"]) for row in rows]

    async def adopted_judge(self, organisation_id: str, agent_id: str) -> str | None:
        """The model that first graded for this agent. A run that graded nothing, as after a typo, fixes none."""
        row = await self._runs.find_one(
            {"organisation_id": organisation_id, "agent_id": agent_id, "adopted_judge": True},
            sort=[("started_at", 1)],
        )
        return Run.model_validate_json(row["view"]).judge_model if row else None

    async def cases(self, run_id: str, first: int, most: int, **wanted: str | None) -> list[CaseRow]:
        filters = {name: value for name, value in wanted.items() if value}
        span = {"$gte": _case_key(run_id, first), "$lt": mongo.under(run_id)["$lt"]}
        return await self._case_rows({"_id": span, **filters}, "_id", most)

    async def cases_in_sequence(self, organisation_id: str, run_id: str, after: int, last: int) -> list[CaseRow]:
        query = {"organisation_id": organisation_id, "run_id": run_id, "sequence": {"$gt": after, "$lte": last}}
        return await self._case_rows(query, "sequence", last - after)

    async def latest(self, organisation_id: str, agent_id: str, test_ids: Sequence[str]) -> list[Latest]:
        rows = await mongo.find_each(self._latest, [f"{organisation_id}/{agent_id}/{each}" for each in test_ids])
        return [Latest(row["run_id"], CaseFacts.model_validate_json(row["facts"])) for row in rows if row]

    async def _latest_left(self, organisation_id: str, agent_id: str, test_ids: set[str]) -> dict[str, Row]:
        """Goes back through the agent's history until each of these tests has a result."""
        history = {"organisation_id": organisation_id, "agent_id": agent_id, "shelf": "history"}
        runs = self._runs.find(history, {"ordinal": 1}).sort(NEWEST)
        found: list[Row] = []
        most = RUNS_A_LOOKUP
        while test_ids and (some := await runs.to_list(most)):
            most = min(2 * most, 50 * RUNS_A_LOOKUP)
            ordinals = {run["_id"]: run.get("ordinal", 0) for run in some}
            wanted = {"run_id": {"$in": list(ordinals)}, "test_id": {"$in": list(test_ids)}}
            async for case in self._cases.find({"organisation_id": organisation_id, **wanted}):
                facts, run_id = CaseRow.model_validate_json(case["row"]).facts, case["run_id"]
                if _can_be_latest(facts):
                    found.append(_latest_row(organisation_id, agent_id, run_id, ordinals[run_id], facts))
                    test_ids = test_ids - {facts.test_id}
        return {row["_id"]: row for row in sorted(found, key=lambda row: row["rank"])}

    async def _case_rows(self, query: Row, order: str, most: int) -> list[CaseRow]:
        rows = self._cases.find(query, {"row": 1}, batch_size=most + 1).sort(order).limit(most)
        return [CaseRow.model_validate_json(row["row"]) for row in await rows.to_list()]


async def _replace_lower_ranks(collection: Collection, rows: Sequence[Row]) -> None:
    writes = [ReplaceOne({"_id": row["_id"], "rank": {"$lt": row["rank"]}}, row, upsert=True) for row in rows]
    await mongo.upsert_all(collection, writes)


def _run_columns(run: RunState, version: int) -> Row:
    started = run.started
    optional = {
        "conversation_ids": started.inputs.conversation_ids,
        "baseline_id": started.baseline and started.baseline.run_id,
        "partial": started.inputs.partial,
        "rejudges": started.replayed and started.replayed.run_id,
    }
    return {
        "_id": started.run_id,
        "rank": version,
        "organisation_id": run.organisation_id,
        "agent_id": started.inputs.agent_id,
        "shelf": "previews" if run.expires_at else "history" if started.label is None else "labelled",
        "label": started.label,
        "started_at": started.at,
        "ordinal": started.ordinal,
        "finished": run.closed,
        **{name: value for name, value in optional.items() if value},
        "adopted_judge": started.judge_adopted and run.counts.graded > 0 and not run.expires_at,
        "complete": run.closed and run.stop is None and run.counts.graded > 0 and not run.expires_at,
        "view": views.run_view(run).model_dump_json(),
        **mongo.expiry(run.expires_at),
    }


def _case_key(run_id: str, case: int) -> str:
    return f"{run_id}/{case:019d}"


def _case_columns(run: RunState, row: CaseRow) -> Row:
    return {
        "_id": _case_key(run.started.run_id, row.facts.case),
        "organisation_id": run.organisation_id,
        "run_id": run.started.run_id,
        "sequence": row.sequence,
        "test_id": row.facts.test_id,
        "outcome": row.facts.outcome,
        "purpose": row.facts.purpose,
        "row": row.model_dump_json(),
        **mongo.expiry(run.expires_at),
    }


def _latest_columns(run: RunState, rows: Sequence[CaseRow]) -> list[Row]:
    started = run.started
    if started.label is not None or run.expires_at:
        return []
    place = (run.organisation_id, started.inputs.agent_id, started.run_id, started.ordinal)
    return [_latest_row(*place, row.facts) for row in rows if _can_be_latest(row.facts)]


def _can_be_latest(facts: CaseFacts) -> bool:
    return facts.outcome != "not_run" and facts.purpose == "run"


def _latest_row(organisation_id: str, agent_id: str, run_id: str, ordinal: int, facts: CaseFacts) -> Row:
    return {
        "_id": f"{organisation_id}/{agent_id}/{facts.test_id}",
        "rank": f"{ordinal:012d}/{_ATTENTION[facts.outcome]}/{facts.trial:04d}",
        "organisation_id": organisation_id,
        "run_id": run_id,
        "facts": facts.model_dump_json(),
    }
