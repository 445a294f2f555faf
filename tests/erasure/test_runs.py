import asyncio

import pytest

from greenroom import Conflict, NewRun, NotFound, OrganisationSettings
from greenroom_common import clock
from greenroom_common.messages.erasures import Erasure, WholeRun
from greenroom_common.storage.tombstones import key_of
from tests.erasure.searching import echo, holding, planted
from tests.orchestrator.test_rebuild import rebuild, rows
from tests.support import eventually, replay


def finished(team, agent, **new):
    return team.client.wait(team.start(agent, **new)).id


def history(team, agent, **which):
    return [run.id for run in team.client.runs(agent, **which)]


def keeping(team, runs):
    team.client.save_settings(OrganisationSettings(judge_model=team.model.name, keep_last_runs=runs))


def test_an_erased_run_leaves_its_cost_and_no_text_mark_or_rejudged_copy(stack, team):
    text, agent, team.model.script = planted(), team.agent(), echo
    run = finished(team, agent, label="pr", tests=[replay(text)])
    team.client.mark(run, 0, 0, right=True)
    team.client.wait(team.client.rejudge(run, team.model.name).id)
    usage = team.client.usage()
    assert holding(stack, text) == {"documents"}

    team.client.erase_run(run)

    assert holding(stack, text) == set()
    assert (history(team, agent, labelled=True), team.client.agreement(), team.client.usage()) == ([], [], usage)
    with pytest.raises(NotFound):
        team.client.run(run)


def test_an_active_run_is_stopped_and_a_late_write_does_not_survive(local_stack, local_team):
    team, text = local_team, planted()
    agent, gate = team.agent(), team.model.hold()
    run = team.start(agent, label="pr", tests=[replay(text)])
    gate.wait_for(1)

    team.client.erase_run(run)
    gate.open()
    with local_stack.database() as database:
        database.documents.insert_one({"_id": f"{team.id}/{run}/0/performance-late", "body": text.encode()})

    assert [result.outcome for result in team.run(agent, label="pr", tests=[replay()])] == ["passed"]
    eventually(lambda: not holding(local_stack, text))


@pytest.mark.parametrize("erased", ["/runs/{run}", "/agents/{agent}"])
def test_the_event_stream_of_a_run_ends_cleanly_when_it_is_erased(local_team, erased):
    team = local_team
    agent, gate = team.agent(replay()), team.model.hold()
    run = team.start(agent)
    gate.wait_for(1)

    with team.http.stream("GET", f"/runs/{run}/events") as stream:
        team.http.delete(erased.format(run=run, agent=agent)).raise_for_status()
        assert stream.read().endswith(b"\n\n")

    gate.open()
    assert team.http.get(f"/runs/{run}/events").status_code == 404


def test_an_erasure_that_was_cut_off_after_its_tombstone_is_finished_without_the_caller(local_stack, local_team):
    team, text = local_team, planted()
    agent = team.agent()
    run = finished(team, agent, label="pr", tests=[replay(text)])
    team.client.mark(run, 0, 0, right=True)
    erasure = Erasure(organisation_id=team.id, target=WholeRun(agent_id=agent, run_id=run))

    with local_stack.database() as database:
        tombstone = {"_id": key_of(erasure), "erasure": erasure.model_dump_json(), "passes": 0, "due": clock.now()}
        database["orchestrator.tombstones"].insert_one(tombstone)

    eventually(lambda: not team.client.agreement())
    assert (holding(local_stack, text), history(team, agent, label="pr")) == (set(), [])


def test_latest_results_fall_back_on_earlier_runs_as_a_rebuild_has_them(local_stack, local_team):
    team = local_team
    agent = team.agent(replay(id="old"))
    first = finished(team, agent, settings={"repeats": 2})
    team.client.create_test(agent, replay("Any rye?", id="new"))

    team.client.erase_run(finished(team, agent))

    assert [test.latest_result and test.latest_result.run_id for test in team.client.tests(agent)] == [first, None]
    with local_stack.database() as database:
        served = rows(database, team)
        asyncio.run(rebuild(local_stack.settings))
        assert rows(database, team) == served


def test_a_repeated_start_does_not_bring_an_erased_run_back(local_stack, local_team):
    client, text, agent = local_team.client, planted(), local_team.agent()
    new = NewRun(label="pr", tests=[replay(text)])
    client.erase_run(client.start_run(agent, new, "once").id)

    with pytest.raises(Conflict, match="erased"):
        client.start_run(agent, new, "once")

    eventually(lambda: not holding(local_stack, text))


def test_retention_keeps_the_newest_of_each_label_and_their_baselines_but_not_a_chain(local_team):
    team, agent = local_team, local_team.agent(replay())
    keeping(team, 1)
    other = finished(team, agent, label="other")

    *_, baseline, newest = (finished(team, agent, baseline="last") for _ in range(4))

    eventually(lambda: history(team, agent) == [newest, baseline])
    assert history(team, agent, labelled=True) == [other]


def test_runs_of_single_tests_do_not_push_out_the_latest_run_of_all(local_team):
    team, agent = local_team, local_team.agent(replay(id="one"), replay("And on Sunday?", id="two"))
    keeping(team, 1)
    whole = finished(team, agent)

    _, single = (finished(team, agent, test_ids=["one"]) for _ in range(2))

    eventually(lambda: history(team, agent) == [single, whole])


def test_retention_spares_the_latest_complete_run_and_the_baseline_of_an_active_one(local_team):
    team, agent = local_team, local_team.agent(replay())
    baseline, _, complete = (finished(team, agent) for _ in range(3))
    keeping(team, 1)
    gate = team.model.hold()
    active = team.start(agent, label="pr", baseline=baseline)
    stopped = team.start(agent)

    team.client.stop_run(stopped, "now")

    eventually(lambda: history(team, agent) == [stopped, complete, baseline])
    gate.open()
    team.finish(active)
