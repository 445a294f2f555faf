import pytest
from aiohttp import web

from greenroom import ModelOrAgentFailed, SuggestionRequest
from tests.conversations.traffic import agent_with, answer, customer, place
from tests.support import replay


def test_an_expectation_is_drafted_from_the_instructions_and_the_whole_question(local_team):
    agent_id, question = local_team.agent(instructions="We close at noon."), "Long paste. " * 500 + "Open?"

    drafted = local_team.client.suggest(
        agent_id, SuggestionRequest(want="expectation", conversation=[customer(question)])
    )

    [asked] = local_team.model.calls("expectation")
    assert drafted.expectation == "Answers the question. Stays polite."
    assert "We close at noon." in asked.data["agent_instructions"]
    assert asked.data["conversation"] == [customer(question)]
    assert list(local_team.client.tests(agent_id)) == []


def test_drafted_tags_are_valid_and_the_model_knows_those_in_use(local_team):
    local_team.model.script = lambda asked: {"tags": ["hours", " hours ", "", "x" * 41, 7, "weekend"]}
    agent_id = local_team.agent(replay(tags=["hours"]))

    drafted = local_team.client.suggest(agent_id, SuggestionRequest(want="tags", conversation=[customer()]))

    assert drafted.tags == ["hours", "weekend"]
    assert local_team.model.calls("tags")[0].data["tags_in_use"] == ["hours"]


def test_a_draft_from_an_answer_has_an_expectation_and_saves_nothing(local_team):
    agent_id = agent_with(local_team)
    assert local_team.client.draft_from_answer(agent_id, place()).expectation
    assert list(local_team.client.tests(agent_id)) == []


@pytest.mark.parametrize(
    "script",
    [lambda asked: "Sorry.", lambda asked: {"expectation": " "}, lambda asked: web.Response(status=401)],
    ids=["prose", "blank", "refused"],
)
def test_a_failed_draft_leaves_the_field_empty_and_saving_works(local_team, script):
    local_team.model.script = script
    agent_id = agent_with(local_team)

    draft = local_team.client.draft_from_answer(agent_id, place())

    assert (draft.expectation, draft.refusal) == ("", None)
    assert local_team.client.save_answer(agent_id, answer()).definition.conversation == draft.conversation
    with pytest.raises(ModelOrAgentFailed):
        local_team.client.suggest(agent_id, SuggestionRequest(want="expectation", conversation=draft.conversation))
