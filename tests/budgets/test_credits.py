import json
from decimal import Decimal

import pytest
from aiohttp import web

from benchmarks.scripted_model import ANSWER, completion
from greenroom import Allowances, ChatMessage, Exhausted, Invalid, OrganisationSettings, SuggestionRequest
from tests.cli.commands import write_suite
from tests.conversations.traffic import customer
from tests.external.bots import Bot
from tests.forecaster.test_forecasts import forecast_of
from tests.forecaster.traffic import steady
from tests.sandbox.acting import action, calls, simulation
from tests.support import loopback_server, replay

POLITE = replay(expectation="Is polite.")
IN_TURN = {"repeats": 4, "concurrency": 1}


def endings(results):
    return [(each.outcome, each.reason) for each in results]


@pytest.fixture(params=["credits", "ceiling"])
def run_within(request, local_team):
    def within(limit):
        if request.param == "credits":
            local_team.client.set_allowances(Allowances(credits=limit))
        ceiling = {"max_cost": limit} if request.param == "ceiling" else {}
        return local_team.run(local_team.agent(POLITE), settings=IN_TURN | ceiling)

    return within


def test_running_out_before_the_answer_is_an_error_and_the_rest_are_not_run(run_within, model):
    assert endings(run_within("0")) == [("error", "credits_exhausted"), *[("not_run", "credits_exhausted")] * 3]
    assert model.asked == []


def test_running_out_after_the_answer_keeps_it_as_not_assessable(run_within, model):
    first, *_, last = run_within("0.1")
    assert endings([first, last]) == [("not_assessable", "credits_exhausted"), ("not_run", "credits_exhausted")]
    assert (first.answer, len(model.asked)) == (ANSWER, 1)


def test_a_ceiling_holds_for_simulations_too(local_team):
    results = local_team.run(local_team.agent(simulation(max_turns=8)), settings={"max_cost": "0.3"})
    assert (endings(results), len(local_team.model.asked)) == ([("error", "credits_exhausted")], 3)


def test_a_providers_exhausted_quota_counts_the_same_and_is_not_retried(local_team):
    error = {"error": {"code": "insufficient_quota", "type": "insufficient_quota", "message": "No quota."}}
    local_team.model.script = lambda _: web.json_response(error, status=429)
    results = local_team.run(local_team.agent(POLITE), settings=IN_TURN)
    assert ([each.outcome for each in results], len(local_team.model.asked)) == (["error", *["not_run"] * 3], 1)


def test_a_model_with_no_price_is_never_free_under_a_limit(local_stack, models):
    with local_stack.team(models.new()) as team:
        agent = team.agent(POLITE)
        with pytest.raises(Invalid, match="no price"):
            team.start(agent, settings={"max_cost": 5})
        team.client.set_allowances(Allowances(credits=5))
        with pytest.raises(Invalid, match="no price"):
            team.start(agent)
        with pytest.raises(Exhausted, match="no price"):
            team.client.suggest(agent, SuggestionRequest(want="tags", conversation=[customer()]))
        assert team.model.asked == []


def test_money_is_exact_and_never_a_float(local_stack, local_team):
    local_team.model.script = lambda asked: completion("x" * 12, prompt_tokens=7) if asked.purpose == "agent" else None
    agent = local_team.agent(POLITE, model=f"{local_team.model.name}:tokens")
    run = local_team.client.wait(local_team.start(agent, settings={"repeats": 3}))

    assert (run.agent_usage.cost, run.judge_usage.cost) == (Decimal("0.00000855"), Decimal("0.3"))
    body = json.loads(local_team.http.get("/organisation/usage").text, parse_float=pytest.fail)
    assert Decimal(body["cost"]) == Decimal("0.30000855")
    with local_stack.database() as database:
        assert database["meter.ledger"].count_documents({"cost": {"$not": {"$type": "decimal"}}}) == 0


def test_a_provider_that_reports_no_tokens_is_not_free(local_team):
    local_team.model.script = lambda asked: completion("Hi") if asked.purpose == "agent" else None
    result = local_team.preview(local_team.agent(model=f"{local_team.model.name}:tokens"), POLITE)
    assert result.agent_usage.cost > 0


def test_an_external_agents_absurd_token_counts_harm_nothing(local_team):
    usage = {"prompt_tokens": 10**30, "completion_tokens": -5}
    bot = Bot(script=lambda _: {"choices": [{"message": {"content": "Hi"}}], "usage": usage})
    with loopback_server(bot.app()) as bot.url:
        result = local_team.preview(local_team.agent(endpoint=bot.compatible()), POLITE)
    assert (result.outcome, result.agent_usage.cost, result.agent_usage.output_tokens) == ("passed", 0, 0)


def test_tools_previews_suggestions_and_forecasts_cost_credits(local_team, shop):
    client = local_team.client
    client.set_allowances(Allowances(credits=10))
    local_team.model.script = calls(("paid_look_up", {}))
    agent = local_team.agent(tools=[action(shop, "paid_look_up")])

    local_team.preview(agent, POLITE, tools={"paid_look_up": "live"})
    client.suggest(agent, SuggestionRequest(want="tags", conversation=[customer()]))
    forecast_of(local_team, steady("hours"))

    paid = {line.purpose: str(line.credits.normalize()) for line in client.usage().lines}
    assert paid == {"agent": "0.2", "tool": "0.07", "judge": "0.1", "suggestion": "0.1", "forecast": "0.1"}
    assert client.estimate(local_team.agent(POLITE)).credits_left == Decimal("9.43")


def test_unset_allowances_touch_no_counter(local_stack, local_team):
    local_team.run(local_team.agent(POLITE, simulation()))
    assert local_team.client.usage().cost == Decimal("0.4")
    with local_stack.database() as database:
        assert database["meter.totals"].count_documents({"organisation_id": local_team.id}) == 0


def test_only_allowed_models_answer(local_team):
    client, name, agent = local_team.client, local_team.model.name, local_team.agent(POLITE)
    client.save_settings(OrganisationSettings(judge_model=name, allowed_models=[f"{name}:tokens"]))

    with pytest.raises(Invalid, match="does not allow"):
        local_team.start(agent)
    with pytest.raises(Invalid, match="does not allow"):
        local_team.preview(agent, POLITE)
    with pytest.raises(Invalid, match="does not allow"):
        client.chat(agent, ChatMessage(text="Hello"))
    assert endings(local_team.run(agent, settings={"model": f"{name}:tokens"})) == [("passed", None)]


def test_the_command_line_shows_the_cost_the_ceiling_and_the_month(run, greenroom, local_stack, model, tmp_path):
    suite = write_suite(tmp_path, model.name)

    assert "Cost 0.2: agent 0.1, judge 0.1." in run(suite).out
    stopped = run(suite, "--max-cost", "0.1")
    assert (stopped.status, "cost ceiling of 0.1" in stopped.out) == (3, True)
    assert "--max-cost" in run(suite, "--max-cost", "nan").err
    assert "Credits: 0.3 used, no limit" in greenroom("usage", "--server", local_stack.url).out
    assert "--month" in greenroom("usage", "--server", local_stack.url, "--month", "May").err
