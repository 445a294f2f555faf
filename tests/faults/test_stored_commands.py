"""Replicas of two versions share their jobs during an upgrade."""

import json

import pytest

from greenroom_common import clock
from greenroom_common.jobs.pool import MOST_ATTEMPTS
from tests.support import replay


@pytest.mark.parametrize(
    ("fields", "attempt", "ending"),
    [({"newer": 1}, 1, ("passed", None)), ({"settings": "unreadable"}, MOST_ATTEMPTS, ("error", "interrupted"))],
)
def test_a_job_that_another_version_stored_ends(local_stack, local_team, fields, attempt, ending):
    gate = local_team.model.hold()
    run = local_team.start(local_team.agent(replay()))
    gate.wait_for(1)

    with local_stack.database() as database:
        jobs, job = database["executor.jobs"], {"_id": f"{run}/0"}
        command = json.dumps(json.loads(jobs.find_one(job)["command"]) | fields).encode()
        jobs.update_one(job, {"$set": {"command": command, "attempt": attempt, "due": clock.now(), "holder": "gone"}})
    gate.open()

    assert [(each.outcome, each.reason) for each in local_team.finish(run)] == [ending]
