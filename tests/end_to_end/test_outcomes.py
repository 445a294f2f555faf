import pytest
from aiohttp import web

from benchmarks.scripted_model import ANSWER, completion, verdicts
from tests.support import replay

QUOTA = {"error": {"code": "insufficient_quota", "message": "You exceeded your current quota."}}


def when(purpose, reply):
    return lambda asked: reply(asked) if asked.purpose == purpose else None


@pytest.mark.parametrize(
    ("given", "outcome", "reason"),
    [
        (("met", "met"), "passed", None),
        (("met", "not_met"), "failed", None),
        (("not_assessable", "not_met"), "failed", None),
        (("met", "not_assessable"), "not_assessable", "unverifiable"),
    ],
)
def test_code_derives_the_outcome_from_the_verdicts(team, given, outcome, reason):
    team.model.script = when("verdicts", lambda asked: verdicts(asked, *given))
    result = team.preview(team.agent(), replay(expectation="Is polite. Gives the hours."))
    assert (result.outcome, result.reason) == (outcome, reason)
    assert tuple(each.verdict for each in result.requirements) == given


@pytest.mark.parametrize(
    ("reply", "reason", "detail"),
    [
        (lambda _: " \n", "empty_answer", "empty"),
        (lambda _: "<think>Only thoughts.</think>", "empty_answer", "empty"),
        (lambda _: web.json_response({"error": "no such model"}, status=404), "agent_unavailable", "no such model"),
        (lambda _: web.Response(text="<html>"), "agent_unavailable", "not a chat completion"),
        (lambda _: "x" * 20_000_000, "agent_unavailable", "limit"),
        (
            lambda _: web.json_response({"error": {"code": "context_length_exceeded"}}, status=400),
            "context_too_long",
            "400",
        ),
    ],
)
def test_no_answer_is_an_error_that_names_its_cause_and_costs_no_judge_call(team, reply, reason, detail):
    team.model.script = when("agent", reply)
    result = team.preview(team.agent(), replay(expectation="Greets and helps."))
    assert (result.outcome, result.reason, result.answer) == ("error", reason, None)
    assert detail in result.detail
    assert [asked.purpose for asked in team.model.asked] == ["agent"]


def test_a_reply_that_never_comes_ends_its_case_and_the_others_finish(team):
    team.model.hold(when=lambda asked: asked.last == "Slow")
    results = team.run(team.agent(replay("Slow"), replay("Quick")), settings={"reply_seconds": 2})
    assert [(each.outcome, each.reason) for each in results] == [("error", "timeout"), ("passed", None)]


def test_a_passing_fault_of_the_endpoint_is_tried_again(team):
    team.model.script = lambda asked: web.Response(status=503) if len(team.model.asked) == 1 else None
    assert team.preview(team.agent(), replay()).outcome == "passed"
    assert len(team.model.calls("agent")) == 2


def test_an_unreadable_verdict_is_asked_for_once_more_and_never_graded(team):
    team.model.script = when("verdicts", lambda _: "Looks good to me!")
    result = team.preview(team.agent(), replay())
    assert (result.outcome, result.reason, result.answer) == ("not_assessable", "judge_failed", ANSWER)
    assert len(team.model.calls("verdicts")) == result.judge_usage.calls == 2


def test_an_exhausted_quota_is_not_retried_and_stops_the_run(team):
    team.model.script = lambda _: web.json_response(QUOTA, status=429)
    run = team.start(team.agent(replay("One"), replay("Two")), settings={"concurrency": 1})

    assert [(each.outcome, each.reason) for each in team.finish(run)] == [
        ("error", "credits_exhausted"),
        ("not_run", "credits_exhausted"),
    ]
    assert team.client.run(run).stop.cause == "credits_exhausted"
    assert len(team.model.asked) == 1


def test_a_quota_exhausted_after_the_answer_leaves_it_not_assessable(team):
    team.model.script = when("verdicts", lambda _: web.json_response(QUOTA, status=429))
    result = team.preview(team.agent(), replay())
    assert (result.outcome, result.reason, result.answer) == ("not_assessable", "credits_exhausted", ANSWER)


def test_hidden_reasoning_is_not_graded(local_team):
    local_team.model.script = when("agent", lambda _: completion("<think>secret</think>\nWe are open.", reasoning="x"))
    assert local_team.preview(local_team.agent(), replay()).answer == "We are open."
    assert "secret" not in local_team.model.calls("verdicts")[0].last


def test_the_endpoints_key_is_kept_out_of_results(local_team):
    local_team.model.script = lambda asked: web.Response(status=401, text=asked.request.headers["Authorization"])
    result = local_team.preview(local_team.agent(), replay())
    assert "401" in result.detail
    assert "key-for-the-model" not in result.model_dump_json()


def test_an_expectation_is_split_once_and_every_run_sees_the_same_requirements(team):
    team.model.script = when("requirements", lambda _: {"requirements": ["Greets", "gives the hours"]})
    agent = team.agent(replay(expectation="Greets and gives the hours."))

    results = team.run(agent, settings={"repeats": 3}) + team.run(agent)

    assert {tuple(each.text for each in result.requirements) for result in results} == {
        ("Greets", "and gives the hours.")
    }
    assert len(team.model.calls("requirements")) == 1
    assert sum(result.judge_usage.calls for result in results) == 5


def test_a_split_that_failed_is_not_kept(local_team):
    agent, test = local_team.agent(), replay(expectation="Greets and helps.")
    local_team.model.script = when("requirements", lambda _: web.Response(status=400))
    assert local_team.preview(agent, test).reason == "judge_failed"
    local_team.model.script = None
    assert local_team.preview(agent, test).outcome == "passed"
