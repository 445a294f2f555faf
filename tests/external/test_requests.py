import json

import pytest
from aiohttp import web

from benchmarks.scripted_model import calling, completion
from greenroom import ReplayTest
from greenroom_common.api.endpoints import Endpoint
from tests.external.bots import ANSWER, BODY, chunk, events, simulation, streamed
from tests.support import Gate, replay

EARLIER = ReplayTest(
    conversation=[
        {"role": "customer", "text": "Hi"},
        {"role": "agent", "text": "Hello!"},
        {"role": "customer", "text": "Open?"},
    ],
    expectation="Helps.",
)
AS_SENT = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello!"}]
REFUND = replay(mocks=[{"tool": "refund", "result": "Refunded."}], tool_checks=[{"tool": "refund"}])


def refund_tool(bot):
    """Its URL is the bot's own, so a live call would show among the bot's calls."""
    return {"name": "refund", "kind": "api", "url": f"{bot.url}/chat"}


def uses(result):
    return [(use.name, use.arguments, use.treatment, use.result) for use in result.transcript[-1].tools]


@pytest.mark.parametrize("text", ['A "cake" \\ C:\\new\r\n\t{{x}} {% y %} ${HOME} $history 蛋糕', "$session"])
def test_a_message_arrives_unchanged(bot, ask, text):
    result = ask(bot.plain(body={"input": [{"text": "$message"}], "fixed": 1}), replay(text))

    assert [call.body for call in bot.calls] == [{"input": [{"text": text}], "fixed": 1}]
    assert (result.outcome, result.answer) == ("passed", ANSWER)


def test_earlier_messages_arrive_as_history(bot, ask):
    ask(bot.plain(), EARLIER)
    assert [(call.body["history"], call.body["text"]) for call in bot.calls] == [(AS_SENT, "Open?")]


def test_a_compatible_endpoint_gets_the_whole_chat_and_never_our_model_key(bot, ask):
    bot.script = lambda _: completion(ANSWER)

    result = ask(bot.compatible(model="shop-1"), EARLIER)

    [call] = bot.calls
    assert call.body == {"model": "shop-1", "messages": [*AS_SENT, {"role": "user", "content": "Open?"}]}
    assert "Authorization" not in call.request.headers
    assert result.answer == ANSWER


@pytest.mark.parametrize(
    ("body", "test", "calls"),
    [({"text": "$message", "id": "$session"}, EARLIER, 0), ({"text": "$message"}, simulation(), 1)],
    ids=["replay", "simulation"],
)
def test_earlier_messages_that_cannot_be_delivered_are_an_error(bot, ask, model, body, test, calls):
    result = ask(bot.plain(body=body), test)

    assert (result.outcome, len(bot.calls), model.calls("verdicts")) == ("error", calls, [])
    assert "$history" in result.detail


def test_every_case_of_every_run_is_one_call_in_a_fresh_session(bot, local_team):
    bot.script = lambda _: {"answer": f"Call {len(bot.calls)}."}
    agent = local_team.agent(replay(), endpoint=bot.plain())

    results = local_team.run(agent, settings={"repeats": 4})
    assert len(bot.calls) == len({result.answer for result in results}) == 4
    local_team.run(agent)

    assert len({call.body["session"] for call in bot.calls}) == len({call.case for call in bot.calls}) == 5


def test_ten_chats_at_once_each_send_back_the_session_and_cookie_that_they_were_given(bot, local_team):
    gate = Gate()

    async def issuing(call):
        await gate.hold()
        if call.body["session"]:
            return None
        response = web.json_response({"answer": ANSWER, "chat": {"id": f"for-{call.case}"}})
        response.set_cookie("visit", call.case.encode().hex())
        return response

    bot.script = issuing
    chats = [simulation(f"Chat {n}", turns=3) for n in range(10)]
    run = local_team.start(
        local_team.agent(*chats, endpoint=bot.plain(session="chat.id")), settings={"concurrency": 10}
    )
    gate.wait_for(10)
    gate.open()

    assert [result.outcome for result in local_team.finish(run)] == ["passed"] * 10
    for case in {call.case for call in bot.calls}:
        sent = [(call.body["session"], call.request.cookies.get("visit")) for call in bot.calls if call.case == case]
        assert sent == [(None, None), *[(f"for-{case}", case.encode().hex())] * 2]


def test_a_session_can_travel_in_a_header(bot, ask):
    result = ask(bot.plain(body={"text": "$message"}, headers={"X-Session": "$session"}), simulation())

    first, second = (call.request.headers["X-Session"] for call in bot.calls)
    assert (result.outcome, first) == ("passed", second)


@pytest.mark.parametrize("value", ["$history", "$message", "id=$session"])
@pytest.mark.parametrize("body", [None, BODY])
def test_a_header_cannot_hold_a_placeholder_that_would_not_be_filled_in(bot, value, body):
    with pytest.raises(ValueError, match="only placeholder for a header"):
        Endpoint(url=bot.url, acts="never", body=body, headers={"X-Chat": value})


def test_a_session_path_that_matches_nothing_is_an_error(bot, ask):
    result = ask(bot.plain(session="chat.id"), simulation())
    assert (result.outcome, len(bot.calls)) == ("error", 1)
    assert "`chat.id`" in result.detail


@pytest.mark.parametrize("stream", [False, True])
def test_tool_calls_of_a_compatible_endpoint_go_through_the_sandbox(bot, ask, stream):
    def script(call):
        if call.body["messages"][-1]["role"] == "tool":
            return streamed(call, events(chunk("stop", content=ANSWER))) if stream else completion(ANSWER)
        if not stream:
            return calling(("refund", {"order": "1042"}))
        opening = {"index": 0, "id": "call_0", "function": {"name": "refund", "arguments": '{"order": "10'}}
        rest = {"index": 0, "function": {"arguments": '42"}'}}
        return streamed(call, events(chunk(tool_calls=[opening]), chunk("tool_calls", tool_calls=[rest]), "[DONE]"))

    bot.script = script

    result = ask(bot.compatible(stream=stream), REFUND, [refund_tool(bot)])

    first, second = (call.body for call in bot.calls)
    assert (first.get("stream", False), first["tools"][0]["function"]["name"]) == (stream, "refund")
    assert second["messages"][-1] == {"role": "tool", "tool_call_id": "call_0", "content": "Refunded."}
    assert (result.outcome, result.answer) == ("passed", ANSWER)
    assert uses(result) == [("refund", {"order": "1042"}, "simulated", "Refunded.")]


def test_tool_calls_of_a_plain_endpoint_go_through_the_sandbox(bot, ask):
    asked = {"actions": [{"id": "a", "name": "refund", "arguments": {"order": "1042"}}]}
    bot.script = lambda call: None if call.body["results"] else asked

    result = ask(bot.plain(body={**BODY, "results": "$tool_results"}, tool_calls="actions"), REFUND, [refund_tool(bot)])

    assert [call.body["results"] for call in bot.calls] == [[], [{"id": "a", "name": "refund", "result": "Refunded."}]]
    assert result.outcome == "passed"
    assert uses(result) == [("refund", {"order": "1042"}, "simulated", "Refunded.")]


def test_a_secret_that_a_stream_cuts_in_two_is_still_hidden(bot, ask, local_team):
    local_team.client.put_secret("TOKEN", bot.url, "left+right")
    halves = [{"name": "note", "arguments": '{"seen": "left'}, {"arguments": '\\u002Bright"}'}]
    calls = [chunk(tool_calls=[{"index": 0, "function": half}]) for half in halves]
    texts = [chunk(content="left+"), chunk(content="right")]
    bot.script = lambda call: streamed(call, events(*(calls if len(bot.calls) == 1 else texts), "[DONE]"))

    result = ask(bot.compatible(stream=True, headers={"X-Api-Key": "${TOKEN}"}), replay())

    assert (result.answer, json.dumps(uses(result)[0][1])) == ("[secret]", '{"seen": "[secret]"}')
