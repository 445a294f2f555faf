"""What the API, the database, the topics and the outside world say once the stack has come to rest."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from pymongo import MongoClient
from pymongo.database import Database

from benchmarks.chaos.broker import NAMESPACE
from benchmarks.chaos.cluster import Cluster
from benchmarks.chaos.faults import CONSUMED_TOPICS, Fault
from benchmarks.chaos.outside import Call
from benchmarks.chaos.waiting import wait_for
from benchmarks.chaos.workload import Team
from greenroom import Result, Run
from greenroom_common.api.budgets import Estimate, UsageReport
from greenroom_common.api.events import RunEvent
from greenroom_common.bus.memory import MemoryBus
from greenroom_common.bus.topics import DEAD_LETTERS, RUN_EVENTS
from greenroom_common.infrastructure import connected
from greenroom_common.settings import Settings
from greenroom_common.storage.mongo import Row
from greenroom_orchestrator.run_log import RunLog

READ_MODELS = ("orchestrator.runs", "orchestrator.cases", "orchestrator.latest")


@dataclass(frozen=True)
class Evidence:
    faults: Sequence[Fault]
    teams: Sequence[Team]
    unrest: list[str]
    runs: dict[str, Run]
    results: list[Result]
    """Of runs, their confirmations, and previews."""
    charges: dict[str, list[Row]]
    """The ledger's rows, by `run/case`."""
    budgets: dict[str, tuple[UsageReport, Estimate]]
    served: dict[str, Row]
    rebuilt: dict[str, Row]
    announced: list[RunEvent]
    dead_letters: set[str]
    calls: list[Call]
    refunds: Counter[str]
    mishaps: list[str]


def gather(cluster: Cluster, teams: Sequence[Team], faults: Sequence[Fault]) -> Evidence:
    ours = {"organisation_id": {"$in": [team.id for team in teams]}}
    with MongoClient[Row](cluster.mongo.url, tz_aware=True) as client:
        database = client[NAMESPACE]
        with suppress(TimeoutError):
            wait_for(lambda: not _unrest(cluster, database, teams), "the stack to come to rest")
        unrest = _unrest(cluster, database, teams)
        runs, results = _told(teams)
        served = _read_models(database, ours)
        cluster.loop.run(_rebuild(cluster))
        rebuilt = _read_models(database, ours)
        charges = defaultdict(list)
        for row in database["meter.ledger"].find(ours):
            charges["/".join(row["_id"].split("/")[1:3])].append(row)
    announced = [
        RUN_EVENTS.codec.validate_json(each.value) for each in cluster.loop.run(cluster.kafka.read([RUN_EVENTS.name]))
    ]
    for replica in cluster.all_replicas:
        replica.note_if_dead()
    return Evidence(
        faults=faults,
        teams=teams,
        unrest=unrest,
        runs=runs,
        results=results,
        charges=dict(charges),
        budgets={team.name: (team.client.usage(), team.estimate()) for team in teams},
        served=served,
        rebuilt=rebuilt,
        announced=[event for event in announced if event.data.organisation_id in ours["organisation_id"]["$in"]],
        dead_letters={each.key.decode() for each in cluster.loop.run(cluster.kafka.read([DEAD_LETTERS.name]))},
        calls=list(cluster.outside.calls),
        refunds=Counter(cluster.outside.refunds),
        mishaps=[mishap for replica in cluster.all_replicas for mishap in replica.mishaps],
    )


def _unrest(cluster: Cluster, database: Database[Row], teams: Sequence[Team]) -> list[str]:
    accepted = [run_id for team in teams for run_id in team.accepted]
    left = {
        **cluster.loop.run(cluster.kafka.lag([*CONSUMED_TOPICS, DEAD_LETTERS.name])),
        "the outbox": database["orchestrator.outbox"].count_documents({"_id": {"$in": accepted}}),
        **{
            jobs: database[jobs].count_documents({"due": {"$exists": True}}) for jobs in ("executor.jobs", "judge.jobs")
        },
    }
    return [f"{where} has {count} left" for where, count in left.items() if count]


def _told(teams: Sequence[Team]) -> tuple[dict[str, Run], list[Result]]:
    runs, results = {}, []
    for team in teams:
        results += team.previews
        for run in [*team.client.runs(team.agent_id), *team.client.runs(team.agent_id, labelled=True)]:
            runs[run.id] = run
            results += team.client.results(run.id)
            if run.baseline:
                results += team.client.results(run.id, purpose="confirmation")
    return runs, results


def _read_models(database: Database[Row], ours: Row) -> dict[str, Row]:
    return {f"{name} {row['_id']}": row for name in READ_MODELS for row in database[name].find(ours)}


async def _rebuild(cluster: Cluster) -> None:
    async with connected(Settings(mongo_url=cluster.mongo.url, namespace=NAMESPACE), MemoryBus()) as infrastructure:
        await RunLog(infrastructure).rebuild_read_models()
