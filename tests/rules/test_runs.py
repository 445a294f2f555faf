import pytest

from benchmarks.scripted_model import ANSWER, verdicts
from greenroom import Greenroom, Invalid, NewKey, OrganisationSettings
from tests import stacks
from tests.external.bots import Bot
from tests.sandbox.acting import simulation
from tests.support import loopback_server, replay


def test_by_default_64_cases_run_side_by_side_or_8_for_an_external_agent_and_a_reply_has_120_s(local_team):
    bot = Bot()
    with loopback_server(bot.app()) as bot.url:
        agents = local_team.agent(replay()), local_team.agent(replay(), endpoint=bot.plain())
        used = [result.settings for agent in agents for result in local_team.run(agent)]
    assert [(each.concurrency, each.reply_seconds) for each in used] == [(64, 120), (8, 120)]


def test_a_run_keeps_the_name_that_a_simulation_had_at_its_start(local_team):
    agent, gate = local_team.agent(simulation(id="late", name="Before")), local_team.model.hold()
    run = local_team.start(agent)
    gate.wait_for(1)
    local_team.client.edit_test(agent, "late", simulation(name="After"), version=1)
    gate.open()
    assert [each.name for each in local_team.finish(run)] == ["Before"]


def test_a_run_is_the_same_whoever_starts_it(local_stack, local_team):
    agent = local_team.agent(replay())
    local_team.run(agent)
    key = local_team.client.create_key(NewKey(name="Robin", role="editor")).key
    with Greenroom(local_stack.url, key) as editor:
        editor.wait(editor.start_run(agent).id)

    for_the_owner, for_the_editor = local_team.model.calls("agent")
    assert for_the_owner.body == for_the_editor.body
    assert for_the_owner.request.headers["Authorization"] == for_the_editor.request.headers["Authorization"]


def test_the_judge_and_the_customer_are_the_organisations_own_models_whatever_the_run_uses(local_team):
    name = local_team.model.name
    local_team.client.save_settings(OrganisationSettings(judge_model=f"{name}:judge", customer_model=f"{name}:guest"))
    local_team.run(local_team.agent(simulation(first_message=None)), settings={"model": f"{name}:tried"})

    used = {asked.purpose: asked.body["model"].partition(":")[2] for asked in local_team.model.asked}
    assert used == {"customer": "guest", "agent": "tried", "verdicts": "judge"}


def test_the_pass_rate_is_of_the_graded_cases_and_absent_when_there_are_none(local_team):
    local_team.model.script = lambda asked: (
        verdicts(asked, asked.data["conversation"][0]["text"]) if asked.purpose == "verdicts" else None
    )
    agent = local_team.agent(*(replay(each, id=each) for each in ("met", "not_met", "not_assessable")))
    runs = [local_team.client.wait(local_team.start(agent, test_ids=ids)) for ids in (None, ["not_assessable"])]
    assert [(run.pass_rate, run.counts.not_assessable) for run in runs] == [(0.5, 1), (None, 1)]


def test_a_quotation_and_the_times_and_tokens_are_in_the_result(local_team):
    quoting = {"r1": {"verdict": "met", "quote": "OPEN on saturday", "explanation": "It says so."}}
    local_team.model.script = lambda asked: quoting if asked.purpose == "verdicts" else None
    [result] = local_team.run(local_team.agent(replay()))

    assert (result.answer, result.requirements[0].quote) == (ANSWER, "open on Saturday")
    assert result.started_at <= result.answered_at <= result.finished_at
    assert min(result.agent_usage.output_tokens, result.judge_usage.input_tokens) > 0


def test_an_operator_can_raise_the_two_counts_of_tests(tmp_path, mongo_url, model):
    environment = stacks.variables(mongo_url, model.url, max_replay_tests="201", max_simulation_tests="26")
    tests = [*(replay(f"Question {n}") for n in range(201)), *(simulation(name=f"Chat {n}") for n in range(26))]
    with stacks.in_one_process(tmp_path, environment) as stack, stack.team(model) as team:
        agent = team.agent()
        assert team.client.import_tests(agent, tests).agent.test_count == 227
        for one_more, limit in ((replay(), 201), (simulation(), 26)):
            with pytest.raises(Invalid, match=f"at most {limit}"):
                team.client.create_test(agent, one_more)
