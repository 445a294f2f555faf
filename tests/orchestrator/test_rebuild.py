import asyncio

from benchmarks.scripted_model import verdicts
from greenroom import AgentConfig
from greenroom_common.bus.memory import MemoryBus
from greenroom_common.infrastructure import connected
from greenroom_orchestrator.run_log import RunLog
from tests.support import replay

READ_MODELS = ("orchestrator.runs", "orchestrator.cases", "orchestrator.latest")


def make_mixed_runs(team):
    agent = team.agent(*(replay(f"Question {n}?", id=f"t{n}") for n in range(3)))
    failures = iter(["not_met"])
    team.model.script = lambda asked: verdicts(asked, next(failures, "met")) if asked.purpose == "verdicts" else None
    team.run(agent, settings={"repeats": 3})
    draft = AgentConfig(name="draft", model=team.model.name, instructions="A draft.")
    team.run(agent, label="pr-1", agent=draft, tests=[replay("Unsaved?", id="t0")])
    team.preview(agent, replay("Only a preview"))
    for mode in "now", "after_current":
        gate = team.model.hold()
        run = team.start(agent, settings={"concurrency": 1})
        gate.wait_for(1)
        team.client.stop_run(run, mode)
        gate.open()
        team.finish(run)
    return agent


def rows(database, team):
    return {name: list(database[name].find({"organisation_id": team.id}).sort("_id")) for name in READ_MODELS}


def seen_through_the_api(client, agent):
    runs = [*client.runs(agent), *client.runs(agent, labelled=True)]
    return {
        "runs": runs,
        "results": [list(client.results(run.id)) for run in runs],
        "events": [list(client.watch(run.id)) for run in runs],
        "tests": list(client.tests(agent)),
    }


async def rebuild(settings):
    async with connected(settings, MemoryBus()) as infrastructure:
        return await RunLog(infrastructure).rebuild_read_models()


def test_read_models_rebuilt_from_the_log_are_what_they_were(local_stack, local_team):
    agent = make_mixed_runs(local_team)
    with local_stack.database() as database:
        rows_before, seen_before = rows(database, local_team), seen_through_the_api(local_team.client, agent)
        assert [len(rows_before[name]) for name in READ_MODELS] == [5, 17, 3]
        for name in READ_MODELS:
            database[name].update_many({"organisation_id": local_team.id}, {"$set": {"damaged": True}})

        rebuilt = asyncio.run(rebuild(local_stack.settings))

        assert rebuilt == database["orchestrator.runs"].count_documents({})
        assert rows(database, local_team) == rows_before
    assert seen_through_the_api(local_team.client, agent) == seen_before
