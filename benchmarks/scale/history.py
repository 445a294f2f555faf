"""An agent with many runs."""

from collections.abc import Iterator
from functools import partial

from pydantic import SecretStr

from benchmarks.harness import replay_tests
from benchmarks.scale.measuring import Reading, measure, require
from benchmarks.scale.seeding import copy_run
from benchmarks.scale.stage import COMMAND, Stage
from greenroom_cli.programs.child import child
from greenroom_common.settings import Settings


def long_history(stage: Stage, runs: int) -> Iterator[Reading]:
    agent, client = _agent_with(stage, runs), stage.client
    listed = f"/agents/{agent}/runs"
    yield stage.time("list 50", "API", lambda: len(stage.api("GET", listed)["items"]) == 50)
    yield stage.time("list all", "client", lambda: len(list(client.runs(agent))) == runs, 1)
    yield stage.time("run against `last`", "client", lambda: stage.run(agent, baseline="last").baseline, 3)
    yield stage.time_page("the list", f"/agents/{agent}/history", "Show more")
    # No earlier run has a result of this test to put in the erased one's place.
    new = client.create_test(agent, replay_tests(1, "new")[0].model_copy(update={"id": None})).id
    newest = stage.run(agent).id
    yield stage.time("erase the newest", "client", partial(_erases, stage, agent, newest, new), 1)
    client.delete_test(agent, new)


def rebuild(stage: Stage, runs: int) -> Iterator[Reading]:
    """The memory is the command's own."""
    agent = _agent_with(stage, runs, readable=False)
    variables = stage.variables | {"GREENROOM_DATA_DIR": str(stage.folder / "admin")}
    with child([*COMMAND, "admin", "rebuild"], stage.folder / "rebuild.log", variables) as command:
        yield measure("rebuild", "command line", lambda: command.wait_for_end(600) == 0, 1, command.pid)
    require(len(list(stage.client.runs(agent))) == runs, "rebuild")


def deletion(stage: Stage, runs: int) -> Iterator[Reading]:
    agent = _agent_with(stage, runs)

    def deletes() -> bool:
        stage.client.delete_agent(agent)
        return not list(stage.client.agents())

    yield stage.time("delete the agent", "client", deletes, 1)


def _agent_with(stage: Stage, runs: int, *, readable: bool = True) -> str:
    """The second size adds to the first one's history. Each run has one case."""
    agent = stage.agent("Veteran", replay_tests(1, "old"))
    newest = stage.run(agent).id
    missing = runs - len(list(stage.client.runs(agent)))
    copy_run(Settings(mongo_url=SecretStr(stage.mongo_url)), newest, missing, readable=readable)
    return agent


def _erases(stage: Stage, agent: str, run_id: str, test_id: str) -> bool:
    stage.client.erase_run(run_id)
    return stage.client.test(agent, test_id).latest_result is None
