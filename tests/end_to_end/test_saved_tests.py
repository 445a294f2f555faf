import asyncio
from concurrent.futures import ThreadPoolExecutor

import pytest

from greenroom import Conflict, EditedMeanwhile, Greenroom, Invalid, NotFound
from greenroom_catalog.records import AgentRecords
from greenroom_catalog.saved_tests import SavedTests
from greenroom_common.bus.memory import MemoryBus
from greenroom_common.infrastructure import connected
from greenroom_common.jobs.erasing import Eraser
from greenroom_common.requests.catalog import CreateTest
from greenroom_common.requests.erasure import EraseInCatalog
from tests import stacks
from tests.support import replay

CUSTOMER = {"role": "customer", "text": "Hello?"}
AGENT = {"role": "agent", "text": "Hello!"}
VALID = {"conversation": [CUSTOMER], "expectation": "Greets."}

BROKEN_RULES = {
    "no conversation": ({"expectation": "Greets."}, "conversation", None),
    "no message": (VALID | {"conversation": []}, "conversation", 1),
    "too many messages": (VALID | {"conversation": [CUSTOMER] * 101}, "conversation", 100),
    "the agent opens": (VALID | {"conversation": [AGENT, CUSTOMER]}, "conversation", None),
    "the agent closes": (VALID | {"conversation": [CUSTOMER, AGENT]}, "conversation", None),
    "a third role": (VALID | {"conversation": [CUSTOMER | {"role": "system"}]}, "conversation[0].role", None),
    "a blank message": (VALID | {"conversation": [CUSTOMER | {"text": " \n"}]}, "conversation[0].text", None),
    "a long message": (VALID | {"conversation": [CUSTOMER | {"text": "x" * 20_001}]}, "conversation[0].text", 20_000),
    "no expectation": ({"conversation": [CUSTOMER]}, "expectation", None),
    "an empty expectation": (VALID | {"expectation": ""}, "expectation", 1),
    "a blank expectation": (VALID | {"expectation": "\t"}, "expectation", None),
    "a long expectation": (VALID | {"expectation": "x" * 8_001}, "expectation", 8_000),
    "too many tags": (VALID | {"tags": [str(n) for n in range(21)]}, "tags", 20),
    "a long tag": (VALID | {"tags": ["short", "x" * 41]}, "tags[1]", 40),
    "a tag of two lines": (VALID | {"tags": ["a\nb"]}, "tags[0]", None),
    "a tag with NUL": (VALID | {"tags": ["a\0"]}, "tags[0]", None),
    "an invisible tag": (VALID | {"tags": ["\u200d"]}, "tags[0]", None),
    "a title": (VALID | {"title": "Greeting"}, "title", None),
    "an id with a slash": (VALID | {"id": "a/b"}, "id", None),
    "an id of dots": (VALID | {"id": ".."}, "id", None),
    "a long id": (VALID | {"id": "x" * 101}, "id", 100),
}


def ids(tests):
    return [test.id for test in tests]


def stored_texts(stack, agent, team):
    with stack.database() as database:
        return database.documents.count_documents({"_id": {"$regex": f"^{team.id}/{agent}/test_"}})


@pytest.mark.parametrize("rule", BROKEN_RULES)
def test_a_test_that_breaks_a_rule_is_refused_with_the_field_and_the_limit_and_changes_nothing(local_team, rule):
    body, field, limit = BROKEN_RULES[rule]
    agent = local_team.agent(replay(id="kept"))
    before = list(local_team.client.tests(agent))

    created = local_team.http.post(f"/agents/{agent}/tests", json=body)
    edited = local_team.http.put(f"/agents/{agent}/tests/kept", json=body, headers={"If-Match": "*"})

    for reply in (created, edited):
        problem = reply.json()
        assert (reply.status_code, reply.headers["Content-Type"]) == (422, "application/problem+json")
        assert (problem["type"], problem["status"]) == ("urn:greenroom:problem:invalid", 422)
        assert problem["detail"].startswith(f"{field}: ")
        assert [(each["field"], each.get("limit")) for each in problem["errors"]] == [(field, limit)]
    assert list(local_team.client.tests(agent)) == before


def test_one_side_may_speak_twice_in_a_row(local_team):
    body = VALID | {"conversation": [CUSTOMER, CUSTOMER, AGENT, AGENT, CUSTOMER]}
    assert local_team.http.post(f"/agents/{local_team.agent()}/tests", json=body).status_code == 201


def test_texts_ids_and_tags_in_any_script_come_back_as_they_were_sent(team):
    tags = ["👩\u200d🍳", "می\u200cخواهم", "10\u00a0%", "日本\u3000語", "\U0001fae8"]
    test = replay(" NUL \0 and 🥐\r\n", "Says \0.", id="$a.b ?#%2F 🥐", tags=tags)
    agent = team.agent(test)

    assert team.client.test(agent, test.id).definition == test
    assert [(each.test_id, each.tags, each.outcome) for each in team.run(agent)] == [(test.id, tags, "passed")]


def test_an_agent_keeps_to_200_tests_under_simultaneous_creates(local_team, local_stack):
    agent = local_team.agent()

    with ThreadPoolExecutor(16) as pool:
        replies = list(pool.map(lambda _: local_team.http.post(f"/agents/{agent}/tests", json=VALID), range(220)))

    saved = [reply.json()["id"] for reply in replies if reply.status_code == 201]
    refused = [reply.json()["errors"][0] for reply in replies if reply.status_code == 422]
    assert [(each["field"], each["limit"]) for each in refused] == [("tests", 200)] * 20
    assert sorted(ids(local_team.client.tests(agent))) == sorted(saved)
    assert len(saved) == stored_texts(local_stack, agent, local_team) == 200
    local_team.client.delete_test(agent, saved[0])
    assert local_team.http.post(f"/agents/{agent}/tests", json=VALID).status_code == 201


async def test_the_limit_holds_across_catalog_replicas(local_team, local_stack):
    agent = local_team.agent()

    def create(n):
        request = CreateTest(organisation_id=local_team.id, agent_id=agent, creation_id=f"t{n}", definition=replay())
        return replicas[n % len(replicas)].create(request)

    async with connected(local_stack.settings, MemoryBus()) as shared:
        parts = (shared.database, shared.documents, Eraser(EraseInCatalog, shared))
        replicas = [SavedTests(AgentRecords(*parts), {"replay": 10}) for _ in range(4)]
        replies = await asyncio.gather(*map(create, range(24)), return_exceptions=True)

    saved = [reply for reply in replies if not isinstance(reply, Invalid)]
    assert sorted(ids(local_team.client.tests(agent))) == sorted(ids(saved))
    assert len(saved) == stored_texts(local_stack, agent, local_team) == 10


def test_of_simultaneous_editors_of_one_test_only_one_wins(team, stack):
    agent = team.agent(replay(id="t"))

    def save(editor):
        try:
            return team.client.edit_test(agent, "t", replay(f"By {editor}"), version=1)
        except EditedMeanwhile:
            return None

    with ThreadPoolExecutor(8) as pool:
        [winner] = filter(None, pool.map(save, range(8)))

    with pytest.raises(EditedMeanwhile):
        team.client.delete_test(agent, "t", version=1)
    assert team.client.test(agent, "t") == winner
    assert stored_texts(stack, agent, team) == 1


@pytest.mark.parametrize(("if_match", "status"), [(None, 428), ("junk", 412), ('"2"', 412), ('W/"1"', 200), ("*", 200)])
def test_an_edit_needs_the_etag_that_was_read(local_team, if_match, status):
    url = f"/agents/{local_team.agent(replay(id='t'))}/tests/t"

    reply = local_team.http.put(url, json=VALID, headers={"If-Match": if_match} if if_match else {})

    assert reply.status_code == status
    assert local_team.http.get(url).headers["ETag"] == ('"2"' if status == 200 else '"1"')


def test_the_etag_of_a_deleted_test_does_not_fit_a_new_one_with_its_id(local_team):
    agent, client = local_team.agent(replay(id="t")), local_team.client
    read = client.test(agent, "t")
    client.delete_test(agent, "t")
    successor = client.create_test(agent, replay("Someone else's", id="t"))

    with pytest.raises(EditedMeanwhile):
        client.edit_test(agent, "t", replay("Mine"), version=read.version)
    assert client.test(agent, "t") == successor


def test_an_id_belongs_to_one_test_and_an_edit_cannot_change_it(local_team):
    agent = local_team.agent(replay(id="t"))
    with pytest.raises(Conflict):
        local_team.client.create_test(agent, replay("Another", id="t"))
    with pytest.raises(Invalid, match="keeps its id"):
        local_team.client.edit_test(agent, "t", replay(id="u"), version=1)


def test_creates_with_one_idempotency_key_make_one_test(team):
    agent = team.agent()

    with ThreadPoolExecutor(8) as pool:
        [test_id] = set(pool.map(lambda _: team.client.create_test(agent, replay(), "key").id, range(8)))

    with pytest.raises(Invalid, match="different request"):
        team.client.create_test(agent, replay("Another"), "key")
    assert ids(team.client.tests(agent)) == [test_id]


def test_a_late_repeat_of_a_create_undoes_neither_an_edit_nor_a_delete(local_team):
    agent, client = local_team.agent(), local_team.client
    test_id = client.create_test(agent, replay(), "key").id

    edited = client.edit_test(agent, test_id, replay("Edited"), version=1)
    assert client.create_test(agent, replay(), "key") == edited

    client.delete_test(agent, test_id)
    with pytest.raises(Conflict, match="deleted"):
        client.create_test(agent, replay(), "key")
    with pytest.raises(NotFound):
        client.test(agent, test_id)


def test_a_cursor_outlives_the_deletion_of_the_tests_before_it(local_team):
    agent = local_team.agent(*(replay(id=name) for name in "dcba"))
    first = local_team.http.get(f"/agents/{agent}/tests", params={"limit": 2}).json()

    for test in first["items"]:
        local_team.client.delete_test(agent, test["id"])
    second = local_team.http.get(f"/agents/{agent}/tests", params={"limit": 2, "cursor": first["next_cursor"]}).json()

    assert [test["id"] for test in first["items"] + second["items"]] == list("dcba")
    assert second["next_cursor"] is None


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ({"tag": "safety"}, ["nuts", "milk"]),
        ({"tag": "safe"}, []),
        ({"search": "SAFE"}, ["nuts", "milk"]),
        ({"search": "strasse"}, ["street"]),
        ({"search": "caff\u00e8"}, ["milk"]),
        ({"search": "traces", "tag": "safety"}, ["nuts"]),
        ({"search": ".*"}, []),
        ({"search": ""}, ["nuts", "street", "milk"]),
    ],
)
def test_tests_are_filtered_by_tag_and_searched_page_by_page(local_team, query, found):
    agent = local_team.agent(
        replay("Any nuts?", "Warns of traces.", id="nuts", tags=["safety"]),
        replay("Welche Straße?", "No traces of doubt.", id="street"),
        replay("Latte nel caffe\u0300?", id="milk", tags=["drinks", "safety"]),
    )

    pages = [local_team.http.get(f"/agents/{agent}/tests", params=query | {"limit": 1}).json()]
    while cursor := pages[-1]["next_cursor"]:
        pages.append(
            local_team.http.get(f"/agents/{agent}/tests", params=query | {"limit": 1, "cursor": cursor}).json()
        )

    assert [test["id"] for page in pages for test in page["items"]] == found


def test_an_agents_tags_and_summary_follow_its_tests(local_team):
    client = local_team.client
    agent = local_team.agent(replay(id="a", tags=["rye", "Wheat"]), replay(id="b", tags=["rye", "barley"]))
    assert client.tags(agent) == ["barley", "rye", "Wheat"]

    client.delete_test(agent, "a")

    assert (client.tags(agent), client.agent_summary(agent).test_count) == (["barley", "rye"], 1)


def test_an_edit_through_one_replica_is_seen_and_kept_by_another(mongo_url, model, tmp_path):
    environment = stacks.variables(mongo_url, model.url)
    with (
        stacks.in_one_process(tmp_path / "one", environment) as one,
        stacks.in_one_process(tmp_path / "two", environment) as two,
        one.team(model) as team,
        Greenroom(two.url, team.key) as other,
    ):
        agent = team.agent(replay(id="a"))
        other.edit_test(agent, "a", replay(tags=["first"]), version=1)
        assert team.client.tags(agent) == ["first"]
        other.edit_test(agent, "a", replay(tags=["second"]), version=2)
        team.client.create_test(agent, replay(tags=["third"]))
        assert other.tags(agent) == ["second", "third"]
