"""How organisations share the executor."""

from tests import stacks
from tests.support import eventually, replay


def waiting(stack, team):
    with stack.database() as database:
        return database["executor.jobs"].count_documents({"organisation_id": team.id, "attempt": 0})


def test_the_cap_holds_across_an_organisations_runs(local_stack, local_team):
    team = local_team
    with local_stack.database() as database:
        database["gateway.organisations"].update_one({"_id": team.id}, {"$set": {"max_concurrent_cases": 2}})
    agent, gate = team.agent(replay()), team.model.hold()

    runs = [team.start(agent, label=label, settings={"repeats": 3}) for label in ("one", "two")]

    eventually(lambda: gate.arrived == 2 and waiting(local_stack, team) == 4)
    gate.open()
    assert [result.outcome for run in runs for result in team.finish(run)] == ["passed"] * 6


def test_a_preview_completes_while_another_organisation_has_2000_cases_waiting(tmp_path, mongo_url, models):
    environment = stacks.variables(mongo_url, models.url, worker_capacity="8")
    with (
        stacks.in_one_process(tmp_path, environment) as stack,
        stack.team(models.new()) as busy,
        stack.team(models.new()) as other,
    ):
        agent, gate = busy.agent(*(replay(f"Question {n}?") for n in range(7))), busy.model.hold()
        for label in "abc":
            busy.start(agent, label=label, settings={"repeats": 100, "concurrency": 1000})
        eventually(lambda: gate.arrived and waiting(stack, busy) >= 2000)

        assert other.preview(other.agent(), replay()).outcome == "passed"
        assert waiting(stack, busy) >= 2000
