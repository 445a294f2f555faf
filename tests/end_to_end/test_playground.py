from concurrent.futures import ThreadPoolExecutor

import pytest
from aiohttp import web

from benchmarks.scripted_model import ANSWER, calling
from greenroom import AgentConfig, ChatMessage, Conflict, ModelOrAgentFailed, NotFound

HELLO = ChatMessage(text="Hello")


def test_a_chat_goes_on_with_the_agent_as_it_is_saved_now(team):
    agent = team.agent()
    chat = team.client.chat(agent, HELLO)
    team.client.revise_agent(agent, AgentConfig(name="new", model=team.model.name, instructions="New."), revision=1)

    chat = team.client.chat(agent, ChatMessage(text="And now?"), chat.id)

    assert [turn.text for turn in chat.turns] == ["Hello", ANSWER, "And now?", ANSWER]
    assert [each["content"] for each in team.model.asked[-1].body["messages"]] == ["New.", "Hello", ANSWER, "And now?"]
    assert team.client.get_chat(agent, chat.id) == chat
    assert list(team.client.runs(agent)) == []


def test_tools_behave_as_in_a_simulation(local_team):
    team = local_team
    team.model.script = lambda asked: calling(("refund", {})) if asked.last == "Hello" else None
    agent = team.agent(tools=[{"name": "refund", "kind": "api", "url": f"{team.model.url}/chat/completions"}])

    [use] = team.client.chat(agent, HELLO).turns[-1].tools

    assert (use.name, use.treatment) == ("refund", "simulated")


def test_a_repeated_message_is_answered_once(local_team):
    agent = local_team.agent()
    first, again = (local_team.client.chat(agent, HELLO, idempotency_key="k") for _ in range(2))
    assert first == again
    assert len(local_team.model.asked) == 1


def test_a_failed_reply_leaves_the_chat_as_it_was(local_team):
    team, agent = local_team, local_team.agent()
    chat = team.client.chat(agent, HELLO)
    team.model.script = lambda _: web.Response(status=400)

    with pytest.raises(ModelOrAgentFailed, match="agent_unavailable"):
        team.client.chat(agent, HELLO, chat.id)

    assert team.client.get_chat(agent, chat.id).turns == chat.turns


def test_a_chat_takes_one_message_at_a_time(local_team):
    team, agent = local_team, local_team.agent()
    chat, gate = team.client.chat(agent, HELLO), team.model.hold()
    with ThreadPoolExecutor() as pool:
        slow = pool.submit(team.client.chat, agent, HELLO, chat.id)
        gate.wait_for(1)
        with pytest.raises(Conflict, match="still answering"):
            team.client.chat(agent, HELLO, chat.id)
        gate.open()
    assert len(slow.result().turns) == 4


def test_an_unknown_chat_is_not_found(local_team):
    with pytest.raises(NotFound):
        local_team.client.chat(local_team.agent(), HELLO, "chat_missing")
