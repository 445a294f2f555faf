from contextlib import contextmanager

import pytest

from benchmarks.scripted_model import ANSWER
from tests.support import replay


@contextmanager
def refusing_first_cases(database, worker, team):
    """Makes the command for case 0 poison: MongoDB will not store its job, and that is no outage."""
    refused = {"organisation_id": team.id, "_id": {"$regex": "/0$"}}
    database.command("collMod", f"{worker}.jobs", validator={"$nor": [refused]})
    try:
        yield
    finally:
        database.command("collMod", f"{worker}.jobs", validator={})


@pytest.mark.parametrize(("worker", "answer"), [("executor", None), ("judge", ANSWER)], ids=["executor", "judge"])
def test_a_dead_lettered_command_ends_its_case_as_an_error_and_is_kept(stack, team, worker, answer):
    agent = team.agent(replay("Lost?"), replay("Fine?"))

    with stack.database() as database, refusing_first_cases(database, worker, team):
        lost, fine = team.run(agent)
        letters = list(database["orchestrator.dead_letters"].find({"key": f"{lost.run_id}/0"}))

    assert (lost.outcome, lost.reason, lost.answer, fine.outcome) == ("error", "interrupted", answer, "passed")
    assert [(each["topic"], each["cause"]) for each in letters] == [(f"{worker}-commands", "BulkWriteError")]
