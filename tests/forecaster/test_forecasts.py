import pytest
from aiohttp import web

from greenroom import AgentConfig, Conflict, Greenroom, Invalid, NotFound
from tests import stacks
from tests.forecaster.traffic import RECALL, conversation, steady, topics_of
from tests.support import eventually, replay


def forecast_of(team, conversations):
    agent = team.agent()
    team.client.add_conversations(agent, conversations)
    return team.client.wait_for_forecast(agent, team.client.start_forecast(agent).id)


def test_saved_drafts_cover_their_topics_in_the_next_forecast(team):
    first = forecast_of(team, steady("hours", "gluten"))
    team.client.save_drafts(first.agent_id, first.id, first.drafts)
    second = team.client.wait_for_forecast(first.agent_id, team.client.start_forecast(first.agent_id).id)

    assert (first.status, first.conversations, first.coverage, first.usage.calls) == ("finished", 18, 0, 2)
    assert sorted(topics_of(first.drafts)) == ["gluten", "hours"]
    assert (second.status, second.coverage, second.drafts, second.usage.calls) == ("finished", 1, [], 0)
    assert [each.id for each in team.client.forecasts(first.agent_id)] == [second.id, first.id]


def test_saving_a_draft_again_replaces_nothing_and_saves_none_of_the_others(local_team):
    client, forecast = local_team.client, forecast_of(local_team, steady("hours", "gluten"))
    agent, (first, second) = forecast.agent_id, forecast.drafts
    edited = first.model_copy(update={"expectation": "Says 7:00 to 13:00."})
    [test] = client.save_drafts(agent, forecast.id, [edited], "once")

    assert client.save_drafts(agent, forecast.id, [edited], "once") == [test]
    with pytest.raises(Invalid, match="Idempotency-Key"):
        client.save_drafts(agent, forecast.id, [edited, second], "once")
    with pytest.raises(Conflict, match=test.id):
        client.save_drafts(agent, forecast.id, [second, first])
    with pytest.raises(Invalid, match="no draft 'other'"):
        client.save_drafts(agent, forecast.id, [second, first.model_copy(update={"id": "other"})])
    assert [each.definition.expectation for each in client.tests(agent)] == ["Says 7:00 to 13:00."]

    client.delete_test(agent, test.id)
    assert len(client.save_drafts(agent, forecast.id, forecast.drafts)) == 2


def test_a_forecast_can_bring_an_agent_and_tests_and_saves_neither(local_team):
    client, hours = local_team.client, steady("hours")
    agent = local_team.agent(instructions="Saved facts.")
    client.add_conversations(agent, steady("hours", "gluten"))
    before = client.agent(agent)
    brought = AgentConfig(name="new", model=local_team.model.name, instructions="Brought facts.")

    started = client.start_forecast(agent, agent=brought, tests=[replay(hours[0].messages[0].text)])

    assert topics_of(client.wait_for_forecast(agent, started.id).drafts) == ["gluten"]
    assert [asked.data["agent_instructions"] for asked in local_team.model.calls("draft")] == ["Brought facts."]
    assert client.agent(agent) == before


def test_phone_internal_and_old_chats_never_contribute_nor_do_the_agents_answers(local_team):
    others = [conversation(channel, RECALL, channel=channel) for channel in ("phone", "internal")]

    forecast = forecast_of(local_team, [*steady("hours"), *others, conversation("old", RECALL, days_ago=31)])

    assert (forecast.conversations, topics_of(forecast.drafts)) == (9, ["hours"])
    assert not any(word in str(asked.body) for asked in local_team.model.asked for word in ("salmonella", "Mondays"))


def test_no_conversations_spends_nothing_and_says_so(local_team):
    forecast = forecast_of(local_team, [conversation("call", RECALL, channel="phone")])

    assert (forecast.status, forecast.drafts, forecast.usage.calls) == ("finished", [], 0)
    assert "no recent conversations" in forecast.detail
    assert local_team.model.asked == []


def test_no_personal_detail_reaches_the_model_or_survives_in_its_draft(local_team):
    text = "I'm Zebulon Quarrington, order 7788123 never came to 14 Larch Road. Call 0171 5550199 or zq@example.org"
    local_team.model.script = lambda _: {"topic": text, "message": text, "expectation": text, "tags": ["7788123"]}

    forecast = forecast_of(local_team, [conversation("late", text)])

    seen = forecast.model_dump_json() + local_team.model.calls("draft")[0].last
    assert "never came" in forecast.drafts[0].conversation[0].text
    assert [each for each in ("Zebulon", "Quarrington", "7788123", "Larch", "5550199", "zq@") if each in seen] == []


@pytest.mark.parametrize("fault", [lambda: "I cannot.", lambda: web.json_response({}, status=403)])
def test_the_other_drafts_come_when_the_model_fails_for_one_topic(local_team, fault):
    local_team.model.script = lambda asked: fault() if "gluten" in asked.last else None

    forecast = forecast_of(local_team, steady("hours", "gluten"))

    assert (forecast.status, topics_of(forecast.drafts)) == ("finished", ["hours"])
    assert "1 of 2" in forecast.detail


def test_a_repeated_start_makes_one_forecast_that_only_its_agent_has(local_team):
    client, agent = local_team.client, local_team.agent()
    client.add_conversations(agent, steady("hours"))

    [forecast_id] = {client.start_forecast(agent, idempotency_key="once").id for _ in range(2)}
    client.wait_for_forecast(agent, forecast_id)

    assert len(local_team.model.asked) == 1
    with pytest.raises(Invalid):
        client.start_forecast(agent, days=7, idempotency_key="once")
    with pytest.raises(Invalid):
        client.start_forecast(agent, idempotency_key="once", tests=[replay()])
    with pytest.raises(NotFound):
        client.forecast(local_team.agent(), forecast_id)


def test_a_successor_repeats_no_finished_draft_or_embedding(tmp_path, mongo_url, model):
    environment = stacks.variables(mongo_url, model.url, embedding_model=model.name, drain_seconds="0")
    gate = model.hold("draft", lambda asked: "gluten" in asked.last)
    with stacks.in_one_process(tmp_path, environment) as stack, stack.team(model) as team, stack.database() as database:
        agent = team.agent()
        team.client.add_conversations(agent, steady("hours", "gluten"))
        started = team.client.start_forecast(agent)
        gate.wait_for(1)
        eventually(lambda: b"/draft-" in database["forecaster.jobs"].find_one().get("progress", b""))
    gate.open()

    with stacks.in_one_process(tmp_path, environment) as stack, Greenroom(stack.url, team.key) as client:
        forecast = client.wait_for_forecast(agent, started.id)

    assert sorted(topics_of(forecast.drafts)) == ["gluten", "hours"]
    assert len(model.calls("embeddings")) == 1
    assert sum("Saturday" in asked.last for asked in model.calls("draft")) == 1
