from concurrent.futures import ThreadPoolExecutor

import pytest

from greenroom import AgentConfig, Invalid, SimulationTest
from tests.conversations.traffic import agent_with, answer
from tests.support import replay


def config(instructions="Sell bread."):
    return AgentConfig(name="Shop", model="any", instructions=instructions)


def simulation(name, **fields):
    return SimulationTest(name=name, customer="Hurried.", goal="Order.", criteria="Takes the order.", **fields)


def changes(imported):
    return {name: ids for name in ("created", "updated", "deleted") if (ids := getattr(imported, name))}


def test_tests_match_by_id_and_then_by_text(local_team):
    agent_id = local_team.agent(replay("A?", id="a"), replay("B?", id="b"))

    imported = local_team.client.import_tests(
        agent_id, [replay("A?"), replay("Reworded?", id="a"), replay("B?", "Says no.")]
    )

    assert (imported.updated, len(imported.created), imported.agent.test_count) == (["a", "b"], 1, 3)
    assert local_team.client.test(agent_id, "b").definition.expectation == "Says no."


@pytest.mark.parametrize("chosen", ["hours", "test_hours"])
def test_two_chosen_ids_are_two_tests_whatever_they_ask(local_team, chosen):
    agent_id = local_team.agent(replay(id=chosen))
    assert changes(local_team.client.import_tests(agent_id, [replay(id="other")])) == {"created": ["other"]}


def test_an_id_that_was_given_yields_to_a_chosen_one(local_team):
    agent_id = local_team.agent()
    local_team.client.import_tests(agent_id, [replay()])
    assert changes(local_team.client.import_tests(agent_id, [replay(id="hours")])) == {"updated": ["hours"]}


def test_nothing_is_deleted_without_prune(local_team):
    agent_id, kept = local_team.agent(replay("A?", id="a"), replay("B?", id="b")), [replay("A?")]

    assert changes(local_team.client.import_tests(agent_id, kept)) == {}
    assert changes(local_team.client.import_tests(agent_id, kept, prune=True)) == {"deleted": ["b"]}
    assert [test.id for test in local_team.client.tests(agent_id)] == ["a"]


def test_an_imported_change_keeps_a_tests_origin(local_team):
    agent_id = agent_with(local_team)
    saved = local_team.client.save_answer(agent_id, answer())

    local_team.client.import_tests(agent_id, [replay("Open on Saturday?", "Says no.", id="hours")], prune=True)

    assert local_team.client.test(agent_id, "hours").origin == saved.origin
    assert local_team.client.conversation(agent_id, "c1").tests == {"1": "hours"}


def test_a_second_push_changes_nothing_in_any_order(local_team):
    tests = [replay(), replay(), replay(expectation="Is brief."), replay(id="own"), simulation("Order")]
    first = local_team.client.push(config(), tests)
    before = list(local_team.client.tests(first.agent.id))

    second = local_team.client.push(config(), tests[::-1], prune=True)

    assert (first.revised, len(first.created)) == (True, 5)
    assert (second.revised, changes(second), second.agent) == (False, {}, first.agent)
    assert list(local_team.client.tests(first.agent.id)) == before


@pytest.mark.parametrize(
    ("tests", "cause"),
    [
        ([replay(f"{n}?") for n in range(201)], "at most 200 replay"),
        ([simulation(f"{n}") for n in range(26)], "at most 25 simulation"),
        ([replay(id="twice"), replay("Other?", id="twice")], r"tests\[1\].id"),
    ],
)
def test_a_refused_push_changes_neither_agent_nor_tests(local_team, tests, cause):
    with pytest.raises(Invalid, match=cause):
        local_team.client.push(config(), tests)
    assert list(local_team.client.agents()) == []
    pushed = local_team.client.push(config(), [replay(id="old")])

    with pytest.raises(Invalid, match=cause):
        local_team.client.push(config("Sell cake."), tests, prune=True)

    assert list(local_team.client.agents()) == [pushed.agent]
    assert [test.id for test in local_team.client.tests(pushed.agent.id)] == ["old"]


def test_a_change_of_kind_counts_against_the_limit_and_pruning_makes_room(local_team):
    agent_id = local_team.client.push(config(), [replay(id="a"), *(simulation(f"{n}") for n in range(25))]).agent.id
    converted = [simulation("One more", id="a")]

    with pytest.raises(Invalid, match="at most 25 simulation"):
        local_team.client.import_tests(agent_id, converted)
    assert local_team.client.import_tests(agent_id, converted, prune=True).updated == ["a"]


def test_racing_pushes_make_one_agent_and_each_test_once(local_team):
    with ThreadPoolExecutor(8) as pool:
        pushed = list(pool.map(lambda _: local_team.client.push(config(), [replay()]), range(8)))

    [agent] = local_team.client.agents()
    assert (agent.revision, agent.test_count, sum(len(each.created) for each in pushed)) == (1, 1, 1)


def test_an_import_can_keep_the_fields_that_none_of_its_tests_mentions(local_team):
    client, checks = local_team.client, [{"tool": "refund"}]
    agent_id = local_team.agent(replay("A?", tags=["a"], tool_checks=checks), replay("B?", id="b", tags=["b"]))
    given = [replay("A?", "Says no."), replay("Reworded?", id="b", tags=["new"]), replay("C?")]

    def saved():
        return [(test.definition.tags, len(test.definition.tool_checks)) for test in client.tests(agent_id)]

    client.import_tests(agent_id, given, keep_unmentioned=True)
    assert saved() == [([], 1), (["new"], 0), ([], 0)]
    assert changes(client.import_tests(agent_id, given, keep_unmentioned=True)) == {}
    client.import_tests(agent_id, given)
    assert saved() == [([], 0), (["new"], 0), ([], 0)]


@pytest.mark.parametrize(
    ("saved", "rows", "created"),
    [
        (["shipped", "lost"], ["lost"], 0),
        (["shipped", "lost"], ["lost", "shipped"], 0),
        (["shipped"], ["lost", "shipped"], 1),
    ],
)
def test_rows_without_ids_or_tags_find_their_own_among_tests_that_ask_the_same(local_team, saved, rows, created):
    agent_id = local_team.agent(*(replay("Where is it?", f"Says {word}.", tags=[word]) for word in saved))
    given = [replay("Where is it?", f"Says {word}.") for word in rows]

    imported = local_team.client.import_tests(agent_id, given, keep_unmentioned=True)

    assert (imported.updated, len(imported.created)) == ([], created)
