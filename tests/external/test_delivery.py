"""How often, and how many at once, turns reach an external agent."""

import sys
from contextlib import ExitStack, contextmanager

import httpx2
import pytest
from aiohttp import web

from greenroom import Invalid
from greenroom_cli.programs.child import child, free_ports
from tests.external.bots import events, streamed
from tests.support import PATIENCE, Gate, eventually, replay

ALLOWED = {"allow_real_actions": True}


def is_ready(port):
    try:
        return httpx2.get(f"http://127.0.0.1:{port}/readyz", trust_env=False).is_success
    except httpx2.TransportError:
        return False


@contextmanager
def more_executors(stack, folder, count):
    with ExitStack() as running:
        started = {}
        for port in free_ports(count):
            command = [sys.executable, "-m", "greenroom_cli", "service", "executor", f"--port={port}"]
            started[port] = running.enter_context(child(command, folder / f"{port}.log", stack.processes.environment))
        for port, executor in started.items():
            executor.wait_until(lambda port=port: is_ready(port), PATIENCE)
        yield


def test_an_agent_that_acts_for_real_is_run_only_when_that_is_allowed(bot, local_team):
    agent = local_team.agent(replay(), endpoint=bot.plain(acts="for_real"))
    with pytest.raises(Invalid, match="allow_real_actions"):
        local_team.start(agent)
    with pytest.raises(Invalid, match="allow_real_actions"):
        local_team.preview(agent, replay())
    assert bot.calls == []

    assert [result.outcome for result in local_team.run(agent, settings=ALLOWED)] == ["passed"]


@pytest.mark.parametrize(("acts", "outcome", "calls"), [("never", "passed", 2), ("for_real", "error", 1)])
def test_a_busy_agent_is_asked_again_only_if_it_never_acts(bot, ask, acts, outcome, calls):
    bot.script = lambda _: web.Response(status=503, headers={"Retry-After": "1"}) if len(bot.calls) == 1 else None
    assert (ask(bot.plain(acts=acts), replay(), **ALLOWED).outcome, len(bot.calls)) == (outcome, calls)


@pytest.mark.parametrize(
    ("error", "reason"),
    [
        ({"message": "You exceeded your current quota.", "code": "insufficient_quota"}, "credits_exhausted"),
        ({"message": "Prompt is too long: 250000 tokens"}, "context_too_long"),
    ],
)
@pytest.mark.parametrize("status", [429, 200, "in a stream"])
def test_a_providers_error_means_what_it_would_from_a_model_and_is_not_retried(bot, ask, error, reason, status):
    stream, body = status == "in a stream", {"error": error}
    bot.script = lambda call: streamed(call, events(body)) if stream else web.json_response(body, status=status)
    result = ask(bot.compatible(stream=stream), replay())
    assert (result.outcome, result.reason, len(bot.calls)) == ("error", reason, 1)
    assert error["message"] in result.detail


COMPLAINT = "my credit balance is too low"


@pytest.mark.parametrize(
    ("status", "body", "reason"),
    [
        (422, {"detail": [{"msg": "Field required", "input": {"message": COMPLAINT}}]}, "agent_unavailable"),
        (422, {"detail": [{"msg": "Too short", "input": {"message": "insufficient_quota"}}]}, "agent_unavailable"),
        (422, {"error": {"message": f"Cannot handle: {COMPLAINT}"}}, "agent_unavailable"),
        (400, {"message": "Cannot handle: what does context_length_exceeded mean?"}, "agent_unavailable"),
        (500, {"message": "Upstream failed", "detail": "context_length_exceeded"}, "context_too_long"),
        (429, {"message": "Upstream failed", "details": {"code": "insufficient_quota"}}, "credits_exhausted"),
        (500, {"detail": "Error code: 429 - {'error': {'code': 'insufficient_quota'}}"}, "credits_exhausted"),
    ],
)
def test_an_errors_own_codes_decide_the_reason_and_the_customers_words_do_not(bot, ask, status, body, reason):
    bot.script = lambda _: web.json_response(body, status=status)
    assert ask(bot.plain(), replay(COMPLAINT)).reason == reason


def test_a_turn_under_way_in_a_killed_executor_is_sent_again_only_if_the_agent_never_acts(bot, kafka_stack, model):
    gate = Gate()
    bot.script = lambda _: gate.hold()
    with kafka_stack.team(model) as team:
        agents = [team.agent(replay(acts), endpoint=bot.plain(acts=acts)) for acts in ("for_real", "never")]
        runs = [team.start(agent, settings=ALLOWED) for agent in agents]
        gate.wait_for(2)
        kafka_stack.processes.children["executor"].kill()
        gate.open()
        kafka_stack.processes.start("executor")
        [acting], [harmless] = map(team.finish, runs)

    assert (acting.outcome, acting.reason, harmless.outcome) == ("error", "interrupted", "passed")
    assert sorted(call.body["text"] for call in bot.calls) == ["for_real", "never", "never"]


def test_three_executors_keep_to_a_concurrency_of_two(bot, kafka_stack, model, tmp_path):
    held, in_flight, cases = [], [], 12

    async def script(_):
        held.append(gate := Gate())
        in_flight.append(len(held))
        await gate.hold()

    bot.script = script
    with more_executors(kafka_stack, tmp_path, 2), kafka_stack.team(model) as team:
        agent = team.agent(replay(), endpoint=bot.plain())
        run = team.start(agent, settings={"concurrency": 2, "repeats": cases})
        for left in range(cases, 0, -1):
            eventually(lambda left=left: len(held) >= min(2, left))
            held.pop(0).open()
        results = team.finish(run)

    assert [result.outcome for result in results] == ["passed"] * cases
    assert (len(in_flight), max(in_flight)) == (cases, 2)
