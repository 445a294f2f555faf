from concurrent.futures import ThreadPoolExecutor

import pytest

from benchmarks.scripted_model import ANSWER
from greenroom import AnswerToSave, Conflict, Invalid, NotFound
from tests.conversations.traffic import agent, agent_with, answer, conversation, customer, place, texts
from tests.support import replay


def test_a_test_copies_the_answers_own_branch_up_to_the_customers_message(local_team):
    agent_id = agent_with(
        local_team,
        customer("Hi"),
        agent("Hello"),
        customer("See this", attachments=[{}]),
        agent("Nice"),
        customer("Any rye?", parent="1"),
        agent("One moment"),
        agent("Yes"),
        customer("Thanks"),
    )

    test = local_team.client.save_answer(agent_id, answer("6", tags=["bread"]))

    assert texts(test.definition.conversation) == ["Hi", "Hello", "Any rye?"]
    assert (test.definition.tags, test.origin.answer) == (["bread"], "Yes")


def test_the_original_answer_and_thumb_are_shown_and_reach_no_model(local_team):
    agent_id = agent_with(local_team, customer(), agent("Closed for marzipan week.", thumb="down"))
    draft = local_team.client.draft_from_answer(agent_id, place())
    local_team.client.save_answer(agent_id, answer())

    [result] = local_team.run(agent_id)

    [test] = local_team.client.tests(agent_id)
    assert (test.origin.answer, test.origin.thumb) == (draft.original_answer, draft.thumb)
    assert (draft.original_answer, draft.thumb, result.outcome) == ("Closed for marzipan week.", "down", "passed")
    sent = repr([asked.body for asked in local_team.model.asked])
    assert "marzipan" not in sent
    assert "thumb" not in sent


@pytest.mark.parametrize(
    ("opening", "cause"), [(agent("Welcome!"), "greeting"), (customer("", attachments=[{}]), "attachments")]
)
def test_a_refused_branch_comes_with_its_cause_and_a_version_that_can_be_saved(local_team, opening, cause):
    agent_id = agent_with(local_team, opening, customer(), agent())

    with pytest.raises(Invalid, match=cause) as refused:
        local_team.client.save_answer(agent_id, answer("2"))
    assert cause in local_team.client.draft_from_answer(agent_id, place("2")).refusal
    test = local_team.client.save_answer(agent_id, answer("2", conversation=refused.value.details.text_only))

    assert texts(test.definition.conversation) == ["Open on Saturday?"]
    with pytest.raises(Conflict, match=test.id):
        local_team.client.save_answer(agent_id, answer("2"))


def test_only_an_answer_to_a_customer_can_be_saved(local_team):
    agent_id = agent_with(local_team, agent("Welcome!"), customer())
    with pytest.raises(Invalid, match="write the customer's message"):
        local_team.client.save_answer(agent_id, answer("0"))
    with pytest.raises(Invalid, match="choose an answer"):
        local_team.client.save_answer(agent_id, answer("1"))
    with pytest.raises(NotFound):
        local_team.client.save_answer(agent_id, answer("2"))


def test_an_answer_is_saved_once_when_twenty_requests_race(local_team):
    agent_id = agent_with(local_team)

    def save(_):
        return local_team.http.post(f"/agents/{agent_id}/saved-answers", json=answer().model_dump())

    with ThreadPoolExecutor(20) as pool:
        replies = list(pool.map(save, range(20)))

    [test] = local_team.client.tests(agent_id)
    assert sorted(reply.status_code for reply in replies) == [201] + [409] * 19
    assert {reply.json()["test_id"] for reply in replies if reply.status_code == 409} == {test.id}


def test_a_retry_with_the_same_key_gets_the_same_test(local_team):
    agent_id = agent_with(local_team)
    first = local_team.client.save_answer(agent_id, answer(), "key")
    assert local_team.client.save_answer(agent_id, answer(), "key") == first


def test_an_answer_can_be_saved_again_once_its_test_is_deleted(local_team):
    agent_id = agent_with(local_team)
    local_team.client.delete_test(agent_id, local_team.client.save_answer(agent_id, answer()).id)
    assert local_team.client.conversation(agent_id, "c1").test_count == 0

    again = local_team.client.save_answer(agent_id, answer())

    assert local_team.client.conversation(agent_id, "c1").tests == {"1": again.id}


def test_links_and_counts_outlast_an_edit_and_a_longer_conversation(local_team):
    client, agent_id = local_team.client, agent_with(local_team)
    first = client.save_answer(agent_id, answer())
    edited = client.edit_test(agent_id, first.id, replay("Reworded?"), version=1)
    longer = conversation(customer(), agent(), customer("Sunday?"), agent("No."))
    client.add_conversations(agent_id, [longer, conversation(id="c2")])

    second = client.save_answer(agent_id, answer("3"))

    assert edited.origin == first.origin
    assert client.conversation(agent_id, "c1").tests == {"1": first.id, "3": second.id}
    assert {each.id: each.test_count for each in client.conversations(agent_id)} == {"c1": 2, "c2": 0}
    assert client.draft_from_answer(agent_id, place()).test_id == first.id


def test_a_playground_answer_is_saved_once_and_no_trial_becomes_a_conversation(local_team):
    client, agent_id = local_team.client, local_team.agent()
    chat_id = local_team.http.post(f"/agents/{agent_id}/chats", json={"text": "Any rye?"}).json()["id"]
    given = AnswerToSave(chat_id=chat_id, message_id="1", expectation="Says yes.")

    test = client.save_answer(agent_id, given)
    local_team.run(agent_id)
    local_team.preview(agent_id, replay())

    assert (texts(test.definition.conversation), test.origin.answer) == (["Any rye?"], ANSWER)
    assert client.get_chat(agent_id, chat_id).tests == {"1": test.id}
    assert list(client.conversations(agent_id)) == []
    with pytest.raises(Conflict):
        client.save_answer(agent_id, given)
    with pytest.raises(NotFound):
        client.save_answer(local_team.agent(), given)
