import pytest

from benchmarks.scripted_model import calling, verdicts
from greenroom import Invalid
from tests.sandbox.acting import action, calls, connection, simulation, uses
from tests.sandbox.shop import Arrival
from tests.support import replay

LIVE = {"refund": "live", "shop": "live"}
both_protocols = pytest.mark.parametrize("function", ["refund", "shop__refund"])


def shop_agent(team, shop, **fields):
    listed = [{"name": "refund"}]
    return team.agent(replay(), tools=[action(shop, **fields), connection(shop, tools=listed, **fields)])


@both_protocols
@pytest.mark.parametrize(("order", "seconds"), [("1042", 30), ("broken", 30), ("slow", 2)])
def test_a_live_action_arrives_once_however_it_ends_and_though_the_model_asks_again(
    local_team, shop, function, order, seconds
):
    local_team.model.script = calls(*[(function, {"order": order})] * 2)

    [result] = local_team.run(shop_agent(local_team, shop, timeout_seconds=seconds), settings={"tools": LIVE})

    first, second = uses(result)
    assert (result.outcome, len(shop.arrived), first.failed) == ("passed", 1, order != "1042")
    assert (first.repeated, second.repeated, second.result) == (False, True, first.result)


def test_a_call_is_the_same_however_it_is_spelt_and_other_arguments_act_again(local_team, shop):
    spellings = [{"order": "1", "why": "late"}, {"why": "late", "order": 1}, {"order": "2", "why": "late"}]
    local_team.model.script = lambda asked: (
        calling(*[("refund", each) for each in spellings]) if asked.body["messages"][-1]["content"] == "Go" else None
    )

    local_team.preview(shop_agent(local_team, shop), replay("Go"), tools=LIVE)

    assert [each.body["order"] for each in shop.arrived] == ["1", "2"]


def test_a_live_action_is_not_sent_on_to_where_it_is_redirected(local_team, shop):
    local_team.model.script = calls(("refund", {"order": "moved"}))

    [use] = uses(local_team.preview(shop_agent(local_team, shop), replay(), tools=LIVE))

    assert (use.failed, len(shop.arrived)) == (True, 1)


def test_a_live_action_is_not_repeated_after_a_crash_but_running_the_test_again_acts_again(kafka_stack, model, shop):
    model.script = calls(("refund", {"order": "slow"}))
    with kafka_stack.team(model) as team:
        agent = shop_agent(team, shop)
        run = team.start(agent, settings={"tools": LIVE})
        shop.gate.wait_for(1)

        kafka_stack.processes.children["executor"].kill()
        shop.gate.open()
        kafka_stack.processes.start("executor")

        [result] = team.finish(run)
        assert (result.outcome, result.reason, len(shop.arrived)) == ("error", "interrupted", 1)
        assert "refund" in result.detail
        [again] = team.run(agent, settings={"tools": LIVE})
        assert (again.outcome, len(shop.arrived)) == ("passed", 2)


def test_repeating_a_live_action_needs_allow_real_actions(local_team, shop):
    local_team.model.script = calls(("refund", {"order": "1"}))
    agent, settings = shop_agent(local_team, shop), {"tools": LIVE, "repeats": 3}

    with pytest.raises(Invalid, match="allow_real_actions"):
        local_team.start(agent, settings=settings)
    local_team.run(agent, settings={**settings, "tools": {"refund": "simulated"}})
    assert shop.arrived == []

    local_team.run(agent, settings={**settings, "allow_real_actions": True})
    assert len(shop.arrived) == 3


def test_repeating_a_simulation_with_a_live_get_needs_allow_real_actions(local_team, shop):
    local_team.model.script = calls(("look_up", {"order": "1"}))
    tests = simulation(id="live", allow_read_only=True), simulation(id="simulated")
    agent = local_team.agent(*tests, tools=[action(shop, "look_up", method="GET")])

    with pytest.raises(Invalid, match="look_up for real"):
        local_team.start(agent, settings={"repeats": 3})
    local_team.run(agent, settings={"repeats": 3}, test_ids=["simulated"])
    local_team.run(local_team.agent(*tests, tools=[action(shop, "look_up", method="POST")]), settings={"repeats": 3})
    assert shop.arrived == []

    local_team.run(agent, settings={"repeats": 3, "allow_real_actions": True})
    assert len(shop.arrived) == 3


def test_a_simulations_live_get_is_not_sent_again_to_confirm_a_flip(local_team, shop):
    tests = simulation(id="live", allow_read_only=True), simulation(id="simulated")
    agent = local_team.agent(*tests, tools=[action(shop, "look_up", method="GET")])
    client, looking = local_team.client, calls(("look_up", {"order": "1"}))
    local_team.model.script = looking
    baseline = client.wait(local_team.start(agent)).id
    local_team.model.script = lambda call: verdicts(call, "not_met") if call.purpose == "verdicts" else looking(call)

    flips = {each.test_id: each for each in client.flips(client.wait(local_team.start(agent, baseline=baseline)).id)}

    assert (flips["live"].obstacle, len(shop.arrived)) == ("real_actions", 2)
    assert flips["simulated"].obstacle is None


@pytest.mark.parametrize("broken", ['{"order": ', "[1]", "null", '{"order": NaN}'])
def test_broken_arguments_call_nothing_and_do_not_use_up_the_action(local_team, shop, broken):
    local_team.model.script = calls(("refund", broken), ("refund", {}))

    refused, sent = uses(local_team.preview(shop_agent(local_team, shop), replay(), tools=LIVE))

    assert (refused.treatment, refused.failed, sent.result) == ("skipped", True, "Really done.")
    assert shop.arrived == [Arrival("POST", "/refund", {})]


def test_a_missing_argument_is_named_and_nothing_is_called(local_team, shop):
    local_team.model.script = calls(("refund", {"why": "late"}))
    agent = local_team.agent(tools=[action(shop, parameters={"required": ["order"]})])

    [use] = uses(local_team.preview(agent, replay(), tools={"refund": "live"}))

    assert ("order" in use.result, use.failed, shop.arrived) == (True, True, [])


@pytest.mark.parametrize(
    ("given", "targets"),
    [
        ({"id": "a/b?c#d"}, ["/orders/a%2Fb%3Fc%23d?shop=1"]),
        ({"id": "{note}", "note": "x&y=z"}, ["/orders/%7Bnote%7D?shop=1&note=x%26y%3Dz"]),
        ({"id": 7, "shop": "2"}, ["/orders/7?shop=1"]),
        ({"id": ".."}, []),
        ({"id": None}, []),
    ],
)
def test_what_fills_a_url_stays_text(local_team, shop, given, targets):
    local_team.model.script = calls(("refund", given))
    agent = local_team.agent(tools=[action(shop, method="GET", url=f"{shop.url}/orders/{{id}}?shop=1")])

    local_team.preview(agent, replay(), tools={"refund": "live"})

    assert [each.target for each in shop.arrived] == targets
