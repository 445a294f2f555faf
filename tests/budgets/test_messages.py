import time

import pytest
from aiohttp import web

from greenroom import Allowances, ChatMessage, Exhausted, ModelOrAgentFailed, NewRun
from greenroom_common.meter.charges import Payer
from greenroom_common.meter.messages import MessagesExhausted
from greenroom_common.meter.meter import Meter
from greenroom_common.meter.tab import Tab
from greenroom_common.models.client import ModelClient
from greenroom_common.settings import Settings
from tests.external.bots import Bot
from tests.external.test_delivery import more_executors
from tests.sandbox.acting import calls, simulation
from tests.support import Gate, eventually, loopback_server, replay

HELLO = ChatMessage(text="Hello")
RAN_OUT = ("error", "messages_exhausted")


def executors_seen(calls):
    return len({asked.request.headers["Authorization"] for asked in calls})


def test_64_cases_on_two_executors_get_50_replies_from_50_messages(kafka_stack, model, tmp_path, monkeypatch):
    monkeypatch.setitem(kafka_stack.processes.environment, "OPENAI_API_KEY", "key-of-the-second-executor")
    with more_executors(kafka_stack, tmp_path, 1), kafka_stack.team(model) as team:
        warm_up = team.agent(replay())
        eventually(lambda: executors_seen(team.run(warm_up, settings={"repeats": 8}) and model.calls("agent")) == 2)
        model.asked.clear()
        gate = model.hold("customer")
        team.client.set_allowances(Allowances(messages=50))
        run = team.start(team.agent(simulation(first_message=None)), settings={"repeats": 64})
        gate.wait_for(64)
        assert executors_seen(model.calls("customer")) == 2
        gate.open()
        results = team.finish(run)

        assert len(model.calls("agent")) == team.client.usage().messages_used == 50
    assert sorted((each.outcome, each.reason) for each in results) == [RAN_OUT] * 14 + [("passed", None)] * 50


def test_a_reply_that_a_crash_ends_is_refunded(kafka_stack, model):
    gate = Gate()
    bot = Bot(script=lambda _: gate.hold())
    with loopback_server(bot.app()) as bot.url, kafka_stack.team(model) as team:
        team.client.set_allowances(Allowances(messages=1))
        agent = team.agent(simulation(), endpoint=bot.plain(acts="for_real"))
        run = team.start(agent, settings={"allow_real_actions": True})
        eventually(lambda: bot.calls)
        assert team.client.estimate(agent).messages_left == 0
        kafka_stack.processes.children["executor"].kill()
        kafka_stack.processes.start("executor")

        assert [each.reason for each in team.finish(run)] == ["interrupted"]
        assert team.client.estimate(agent).messages_left == 1


def test_when_messages_run_out_the_run_stops_and_its_remaining_simulations_are_errors(local_team):
    local_team.client.set_allowances(Allowances(messages=3))
    run = local_team.start(local_team.agent(simulation(max_turns=2)), settings={"repeats": 4, "concurrency": 1})

    assert [(each.outcome, each.reason) for each in local_team.finish(run)] == [("passed", None), *[RAN_OUT] * 3]
    assert (local_team.client.run(run).stop.cause, len(local_team.model.calls("agent"))) == ("messages_exhausted", 3)


def test_an_agents_own_limit_holds_in_the_playground_and_for_no_other_agent(local_team):
    client, limited, other = local_team.client, local_team.agent(), local_team.agent()
    client.set_allowances(Allowances(agent_messages={limited: 1}))
    client.chat(limited, HELLO)

    with pytest.raises(Exhausted):
        client.chat(limited, HELLO)
    client.chat(other, HELLO)
    assert client.usage().messages_used == len(local_team.model.asked) == 2


def test_a_message_with_no_reply_is_refunded(local_team):
    client, agent = local_team.client, local_team.agent(simulation())
    client.set_allowances(Allowances(messages=1))
    local_team.model.script = lambda _: web.Response(status=400)

    assert [each.reason for each in local_team.run(agent)] == ["agent_unavailable"]
    with pytest.raises(ModelOrAgentFailed):
        client.chat(agent, HELLO)

    assert (client.usage().messages_used, client.estimate(agent).messages_left) == (0, 1)


def test_replay_tests_use_no_messages(local_team):
    local_team.client.set_allowances(Allowances(messages=0))
    assert [each.outcome for each in local_team.run(local_team.agent(replay()))] == ["passed"]


def test_a_simulation_with_a_free_tool_needs_no_credits(local_team, shop):
    local_team.client.set_allowances(Allowances(credits=0))
    local_team.model.script = calls(("look_up", {}))
    tool = {"name": "look_up", "kind": "api", "method": "GET", "url": shop.url}

    [result] = local_team.run(local_team.agent(simulation(allow_read_only=True), tools=[tool]))

    usage = local_team.client.usage()
    assert (result.outcome, len(shop.arrived), usage.credits_used, usage.messages_used) == ("passed", 1, 0, 1)


def test_the_estimate_sums_the_turns_and_a_new_limit_counts_the_month_so_far(local_team):
    client = local_team.client
    agent = local_team.agent(replay(), simulation(max_turns=2), simulation(name="Other", max_turns=5))
    client.chat(agent, HELLO)
    local_team.preview(agent, replay())
    client.set_allowances(Allowances(messages=10, credits="1"))

    estimate = client.estimate(agent, NewRun(settings={"repeats": 3}))

    assert (estimate.cases, estimate.most_messages, estimate.messages_left) == (9, 21, 9)
    assert estimate.credits_left == 1 - client.usage().credits_used < 1
    assert list(client.runs(agent)) == []


async def test_a_limit_that_is_set_while_a_case_is_held_up_applies_to_its_first_reply(database, monkeypatch):
    meter = Meter(database, Settings(), ModelClient(Settings()))
    tab = Tab(meter, Payer("org", "agent", "run", on_credits=False))
    tab.look_ahead()
    assert await meter.allowances("org") == Allowances()

    await meter.set_allowances("org", Allowances(messages=0))
    monkeypatch.setattr("greenroom_common.meter.tab.monotonic", lambda: time.monotonic() + 1)

    with pytest.raises(MessagesExhausted):
        await tab.message("run/0/message-0", refund_on=()).__aenter__()
