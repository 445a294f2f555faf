import json

import pytest

from greenroom import Invalid, ReplayTest
from greenroom_common.api.tests import EXPECTATION_CHARACTERS, MESSAGE_CHARACTERS, MOST_MESSAGES, MOST_TAGS
from greenroom_gateway.routing import BODY_BYTES, BYTES_FOR_EACH_VALUE
from tests.support import replay

JSON = {"Content-Type": "application/json"}


def longest_conversation(text):
    roles = ["customer", "agent"] * (MOST_MESSAGES // 2 - 1) + ["customer", "customer"]
    return [{"role": role, "text": text} for role in roles]


def largest_test():
    return ReplayTest(
        conversation=longest_conversation("🥐" * MESSAGE_CHARACTERS),
        expectation="🍰" * EXPECTATION_CHARACTERS,
        tags=[chr(ord("🍅") + n) * 40 for n in range(MOST_TAGS)],
    )


def pages(team, url, **query):
    found = [team.http.get(url, params=query).json()]
    while cursor := found[-1]["next_cursor"]:
        found.append(team.http.get(url, params=query | {"cursor": cursor}).json())
    return [page["items"] for page in found]


def limits(reply):
    return reply.status_code, [(error["field"], error["limit"]) for error in reply.json()["errors"]]


def test_the_largest_legal_test_runs_whole(team):
    test = largest_test()

    [result] = team.run(team.agent(test))

    said = [message.text for message in test.conversation]
    assert (result.outcome, result.expectation, result.tags) == ("passed", test.expectation, test.tags)
    assert [turn.text for turn in result.transcript[:-1]] == said
    assert [each["content"] for each in team.model.calls("agent")[0].body["messages"][1:]] == said


def test_the_largest_legal_test_is_accepted_with_every_character_escaped(local_team):
    agent, test = local_team.agent(), largest_test()

    reply = local_team.http.post(f"/agents/{agent}/tests", content=json.dumps(test.model_dump()), headers=JSON)

    assert reply.status_code == 201
    assert local_team.client.test(agent, reply.json()["id"]).definition.conversation == test.conversation


def test_a_page_of_large_tests_holds_fewer_and_loses_none(local_team):
    conversation = longest_conversation("é" * MESSAGE_CHARACTERS)
    agent = local_team.agent(*(ReplayTest(id=name, conversation=conversation, expectation="Helps.") for name in "abc"))

    found = pages(local_team, f"/agents/{agent}/tests", search="helps")

    assert len(found) > 1
    assert [test["id"] for page in found for test in page] == list("abc")


def test_200_tests_of_100_messages_run_and_their_lists_are_paged(team):
    names = [f"t{n}" for n in range(200)]
    agent = team.agent(
        *(ReplayTest(id=name, conversation=longest_conversation(f"On {name}."), expectation="Helps.") for name in names)
    )

    run = team.client.wait(team.start(agent))

    tests, results = pages(team, f"/agents/{agent}/tests"), pages(team, f"/runs/{run.id}/results")
    assert [len(page) for page in tests + results] == [50] * 8
    assert [(test["id"], test["latest_result"]["outcome"]) for page in tests for test in page] == [
        (name, "passed") for name in names
    ]
    assert [each["transcript"][99]["text"] for page in results for each in page] == [f"On {name}." for name in names]


def test_a_run_cannot_bring_more_tests_than_an_agent_may_have(local_team):
    agent = local_team.agent()
    with pytest.raises(Invalid, match="at most 200"):
        local_team.start(agent, label="pr", tests=[replay(f"Question {n}?") for n in range(201)])
    assert list(local_team.client.runs(agent, labelled=True)) == []


@pytest.mark.parametrize("send", [bytes, lambda body: iter([body])], ids=["declared", "chunked"])
def test_an_oversized_body_is_refused_with_the_limit(local_team, send):
    agent, body = local_team.agent(), replay().model_dump_json().encode().ljust(BODY_BYTES + 1)

    reply = local_team.http.post(f"/agents/{agent}/tests", content=send(body), headers=JSON)

    assert limits(reply) == (413, [("body", BODY_BYTES)])
    assert list(local_team.client.tests(agent)) == []


def test_a_body_of_a_million_tiny_values_is_refused_unparsed(local_team):
    body = b'{"expectation": "\\\\", ' + b'"unknown": {},' * 1_000_000

    reply = local_team.http.post(f"/agents/{local_team.agent()}/tests", content=body, headers=JSON)

    assert limits(reply) == (413, [("body", BODY_BYTES // BYTES_FOR_EACH_VALUE)])


def test_punctuation_inside_a_text_does_not_count_as_values(local_team):
    test = ReplayTest(conversation=longest_conversation('",[{\\' * (MESSAGE_CHARACTERS // 5)), expectation="Copes.")
    assert local_team.client.create_test(local_team.agent(), test).definition.conversation == test.conversation
