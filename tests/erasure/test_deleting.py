import pytest

from greenroom import Allowances, Conflict, Greenroom, Invalid, NewMember, NewOrganisation, NotFound, Unauthenticated
from tests.conversations import traffic
from tests.erasure.searching import holding, planted
from tests.identity.operations import own_address
from tests.stacks import OPERATOR_KEY
from tests.support import eventually, replay


def busy_agent(team, text):
    """It has one of everything, each holding the text, and an active run."""
    client, agent = team.client, team.agent(replay(text), instructions=text)
    client.add_conversations(agent, [traffic.conversation(traffic.customer(text))])
    client.mark(client.wait(team.start(agent)).id, 0, 0, right=True)
    team.preview(agent, replay(text))
    client.wait_for_forecast(agent, client.start_forecast(agent).id)
    team.http.post(f"/agents/{agent}/chats", json={"text": text}).raise_for_status()
    gate = team.model.hold()
    team.start(agent)
    gate.wait_for(1)
    return agent, gate


def test_deleting_an_agent_takes_all_that_it_has_and_nothing_of_another(local_stack, local_team):
    team, text = local_team, planted()
    other = team.agent(replay())
    run = team.client.wait(team.start(other)).id
    agent, gate = busy_agent(team, text)

    team.client.delete_agent(agent)
    gate.open()

    assert holding(local_stack, text) == set()
    assert ([each.id for each in team.client.agents()], team.client.agreement()) == ([other], [])
    assert [each.answer is not None for each in team.client.results(run)] == [True]


def test_deleting_an_organisation_leaves_only_tombstones_and_the_operators_audit_trail(stack, team):
    text = planted()
    team.client.put_secret("token", "https://shop.example", "a-secret-value")
    team.client.set_allowances(Allowances(messages=100))
    team.client.save_member(NewMember(subject="ada", role="viewer"))
    team.client.create_webhook(own_address(team))
    _, gate = busy_agent(team, text)
    team.client.stop_run(team.start(team.agent(replay())))
    # Each collection has to be keyed or indexed by organisation, and only one that has a row here shows that it is.
    with stack.database() as database:
        others = (".tombstones", ".deletions", ".unclaimed", ".dead_letters")
        lasting = {name for name in database.list_collection_names() if not name.endswith(others)}
    eventually(lambda: lasting <= holding(stack, team.id))

    with Greenroom(stack.url, OPERATOR_KEY) as operator:
        operator.delete_organisation(team.id)
        gate.open()

        with pytest.raises(Unauthenticated):
            team.client.organisation()
        with pytest.raises(NotFound):
            operator.delete_organisation(team.id)
    staying = (".tombstones", ".deletions", ".audit")
    eventually(lambda: all(name.endswith(staying) for name in holding(stack, team.id)))
    assert holding(stack, text) == set()


def test_a_deletion_that_failed_after_the_keys_stopped_can_be_repeated(local_stack, local_team):
    text = planted()
    local_team.agent(replay(text))
    with local_stack.database() as database:
        database["gateway.deletions"].insert_one({"_id": local_team.id})
        database["gateway.organisations"].delete_one({"_id": local_team.id})

    with Greenroom(local_stack.url, OPERATOR_KEY) as operator:
        operator.delete_organisation(local_team.id)

    assert holding(local_stack, text) == set()


def test_the_idempotency_key_of_a_deleted_organisation_is_refused(local_stack):
    new, key = NewOrganisation(name="Bakery"), planted()
    with Greenroom(local_stack.url, OPERATOR_KEY) as operator:
        deleted = operator.create_organisation(new, key).id
        operator.delete_organisation(deleted)

        with pytest.raises(Invalid, match="has been deleted"):
            operator.create_organisation(new, key)
        assert deleted not in [each.id for each in operator.organisations()]


def test_the_organisation_that_a_local_stack_makes_at_each_start_cannot_be_deleted(local_stack):
    with Greenroom(local_stack.url, OPERATOR_KEY) as operator, pytest.raises(Conflict, match="command line"):
        operator.delete_organisation("org_local")


def test_only_an_agent_that_exists_gets_a_limit_and_deleting_it_leaves_the_allowances_editable(local_team):
    client, agent = local_team.client, local_team.agent()
    with pytest.raises(Invalid) as refusal:
        client.set_allowances(Allowances(agent_messages={agent: 1, "agent_typo": 1}))
    assert [each.field for each in refusal.value.details.errors] == ["agent_messages.agent_typo"]
    client.set_allowances(Allowances(agent_messages={agent: 1}))

    client.delete_agent(agent)

    assert client.set_allowances(Allowances(messages=5, agent_messages={agent: 1})).messages == 5


def test_a_deleted_chat_leaves_no_text(local_stack, local_team):
    text, agent = planted(), local_team.agent()
    chat = local_team.http.post(f"/agents/{agent}/chats", json={"text": text}).json()

    local_team.client.delete_chat(agent, chat["id"])

    assert holding(local_stack, text) == set()
