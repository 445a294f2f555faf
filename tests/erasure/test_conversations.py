import pytest

from greenroom import NewPreview, NotFound
from tests.conversations import traffic
from tests.erasure.searching import echo, holding, planted
from tests.forecaster.traffic import conversation, steady
from tests.support import eventually, replay


def saved_from_a_conversation(team, text):
    agent = traffic.agent_with(team, traffic.customer(text), traffic.agent(f"You asked: {text}"))
    team.client.create_test(agent, replay(id="other"))
    return agent, team.client.save_answer(agent, traffic.answer())


def test_what_was_made_from_a_conversation_is_listed_and_erased_and_the_rest_stays_readable(stack, team):
    client, text, team.model.script = team.client, planted(), echo
    agent, test = saved_from_a_conversation(team, text)
    run = client.wait(team.start(agent)).id
    rejudged = client.wait(client.rejudge(run, team.model.name).id).id
    preview = client.preview(agent, NewPreview(test=test.definition)).run_id
    forecast = client.wait_for_forecast(agent, client.start_forecast(agent).id)

    traces = client.conversation_traces(agent, "c1")
    client.erase_conversation(agent, "c1")

    assert (traces.tests, [each.forecast_id for each in traces.forecasts]) == ([test.id], [forecast.id])
    assert {each.run_id: each.cases for each in traces.results} == {run: [1], rejudged: [1], preview: [0]}
    assert holding(stack, text) == set()
    assert [each.id for each in client.tests(agent)] == ["other"]
    assert [(each.outcome, bool(each.transcript)) for each in client.results(run)] == [
        ("passed", True),
        ("passed", False),
    ]
    again = client.rejudge(run, team.model.name).id
    assert [each.outcome for each in team.finish(again)] == ["passed", "not_run"]
    assert client.compare(again).model_dump_json()


def test_the_copies_of_a_deleted_test_go_and_the_conversation_cannot_be_sent_again(local_stack, local_team):
    client, text = local_team.client, planted()
    agent, test = saved_from_a_conversation(local_team, text)
    local_team.run(agent)
    client.delete_test(agent, test.id)

    client.erase_conversation(agent, "c1")
    client.add_conversations(agent, [traffic.conversation(traffic.customer(text)), traffic.conversation(id="c2")])

    assert holding(local_stack, text) == set()
    assert [each.id for each in client.conversations(agent)] == ["c2"]
    with pytest.raises(NotFound):
        client.conversation(agent, "c1")


def test_a_test_saved_from_a_draft_goes_with_any_of_its_sources_and_so_do_its_results(stack, team):
    client, text, agent = team.client, planted(), team.agent(replay(id="other"))
    client.add_conversations(agent, [conversation(name, text) for name in ("c1", "c2")])
    forecast = client.wait_for_forecast(agent, client.start_forecast(agent).id)
    [test], last_source = client.save_drafts(agent, forecast.id, forecast.drafts), forecast.drafts[0].sources[1]
    client.edit_test(agent, test.id, replay(text, "Is polite."), version=1)
    run = client.wait(team.start(agent)).id
    copy = client.wait(team.start(agent, label="copy", tests=[replay(text)])).id

    traces = client.conversation_traces(agent, last_source)
    client.erase_conversation(agent, last_source)

    assert (traces.tests, {each.run_id: each.cases for each in traces.results}) == ([test.id], {run: [1], copy: [0]})
    assert [each.id for each in client.tests(agent)] == ["other"]
    assert [bool(each.transcript) for each in (*client.results(run), *client.results(copy))] == [True, False, False]
    client.erase_conversation(agent, forecast.drafts[0].sources[0])
    assert holding(stack, text) == set()


def test_the_preview_of_an_answer_that_was_not_saved_goes_with_its_conversation(local_stack, local_team):
    client, text = local_team.client, planted()
    agent = traffic.agent_with(local_team, traffic.customer(text), traffic.agent())
    preview = NewPreview(test=replay(text), conversation_id="c1")
    client.preview(agent, preview)

    client.erase_conversation(agent, "c1")

    with pytest.raises(NotFound):
        client.preview(agent, preview)
    assert holding(local_stack, text) == set()


def test_an_active_run_ends_its_erased_cases_and_finishes_the_others(local_stack, local_team):
    team, text = local_team, planted()
    agent, _ = saved_from_a_conversation(team, text)
    gate = team.model.hold()
    run = team.start(agent, settings={"repeats": 2, "concurrency": 3})
    gate.wait_for(3)

    team.client.erase_conversation(agent, "c1")
    gate.open()

    assert [each.outcome for each in team.finish(run)] == ["passed", "passed", "error", "error"]
    assert holding(local_stack, text) == set()


def test_a_running_forecast_goes_with_a_conversation_that_it_sampled(local_stack, local_team):
    team, text = local_team, planted()
    agent, gate = traffic.agent_with(team, traffic.customer(text)), team.model.hold("draft")
    team.client.start_forecast(agent)
    gate.wait_for(1)

    team.client.erase_conversation(agent, "c1")
    gate.open()

    assert (holding(local_stack, text), list(team.client.forecasts(agent))) == (set(), [])


def test_a_finished_forecast_keeps_only_its_findings(local_stack, local_team):
    client, agent = local_team.client, local_team.agent()
    client.add_conversations(agent, steady("hours"))

    forecast = client.wait_for_forecast(agent, client.start_forecast(agent).id)

    with local_stack.database() as database:
        eventually(lambda: database.documents.count_documents({"_id": {"$regex": forecast.id}}) == 1)
    assert client.forecast(agent, forecast.id) == forecast
