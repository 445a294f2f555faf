from concurrent.futures import ThreadPoolExecutor

import pytest

from greenroom import AgentConfig, Conflict, EditedMeanwhile, Invalid, NotFound


def config(instructions="Sell cakes.", name="Bakery"):
    return AgentConfig(name=name, model="small", instructions=instructions)


def test_each_save_makes_a_revision_and_leaves_the_earlier_ones_as_they_were(team):
    agent = team.client.create_agent(config("First.")).id
    first = team.client.revision(agent, 1)

    team.client.revise_agent(agent, config("Second.", "Renamed"), revision=1)
    team.client.revise_agent(agent, config("First."), revision=2)

    assert team.client.revision(agent, 1) == first
    assert team.client.revision(agent, 2).config == config("Second.", "Renamed")
    assert [each.revision for each in team.client.revisions(agent)] == [3, 2, 1]
    assert (team.client.agent(agent).revision, team.client.agent(agent).config) == (3, first.config)


def test_a_revision_can_be_neither_edited_nor_deleted(local_team):
    url = f"/agents/{local_team.agent()}/revisions/1"
    assert local_team.http.put(url, json=config().model_dump()).status_code == 405
    assert local_team.http.delete(url).status_code == 405


@pytest.mark.parametrize("number", [0, -1, 2, 10**30])
def test_a_revision_that_was_never_made_is_not_found(local_team, number):
    with pytest.raises(NotFound):
        local_team.client.revision(local_team.agent(), number)


def test_saving_what_is_already_there_makes_no_revision(local_team):
    agent = local_team.client.create_agent(config())
    assert local_team.client.revise_agent(agent.id, config(), revision=1) == agent


def test_of_simultaneous_editors_of_one_revision_only_one_wins(team):
    agent = team.client.create_agent(config()).id

    def save(editor):
        try:
            return team.client.revise_agent(agent, config(f"By {editor}."), revision=1)
        except EditedMeanwhile:
            return None

    with ThreadPoolExecutor(8) as pool:
        [winner] = filter(None, pool.map(save, range(8)))

    assert team.client.agent(agent) == winner


def test_an_edit_must_say_which_revision_it_replaces(local_team):
    url, body = f"/agents/{local_team.agent()}", config().model_dump()
    read = {"If-Match": local_team.http.get(url).headers["ETag"]}

    assert local_team.http.put(url, json=body).status_code == 428
    assert local_team.http.put(url, json=body, headers=read).headers["ETag"] == '"2"'


def test_two_agents_of_an_organisation_cannot_share_a_name(local_team):
    client = local_team.client
    client.create_agent(config(name="Taken"))
    other = client.create_agent(config(name="Other"))

    with pytest.raises(Conflict, match="Taken"):
        client.create_agent(config(name=" Taken "))
    with pytest.raises(Conflict, match="Taken"):
        client.revise_agent(other.id, config(name="Taken"), revision=1)

    assert client.agent(other.id) == other
    assert [agent.name for agent in client.agents()] == ["Other", "Taken"]


def test_creates_with_one_idempotency_key_make_one_agent(team):
    with ThreadPoolExecutor(8) as pool:
        [agent] = set(pool.map(lambda _: team.client.create_agent(config(), "key").id, range(8)))

    with pytest.raises(Invalid, match="different request"):
        team.client.create_agent(config(name="Another"), "key")
    assert [each.id for each in team.client.agents()] == [agent]


@pytest.mark.parametrize(("field", "limit"), [("name", 80), ("model", 200), ("instructions", 200_000)])
def test_a_text_of_an_agent_may_reach_its_limit_but_not_pass_it(local_team, field, limit):
    def create(length):
        return local_team.http.post("/agents", json=config().model_dump() | {field: "🥐" * length})

    assert [(each["field"], each["limit"]) for each in create(limit + 1).json()["errors"]] == [(field, limit)]
    assert list(local_team.client.agents()) == []
    assert create(limit).status_code == 201


def test_agents_are_paged_by_name_and_can_be_found_by_it(local_team):
    for name in ("Zürich 🥐", "Bern", "Roma"):
        local_team.agent(name=name)

    first = local_team.http.get("/agents", params={"limit": 2}).json()
    second = local_team.http.get("/agents", params={"limit": 2, "cursor": first["next_cursor"]}).json()

    assert [agent["name"] for agent in first["items"] + second["items"]] == ["Bern", "Roma", "Zürich 🥐"]
    assert second["next_cursor"] is None
    assert [agent.name for agent in local_team.client.agents(name="Roma")] == ["Roma"]


def test_revisions_are_paged_newest_first(local_team):
    agent = local_team.agent()
    for revision in (1, 2):
        local_team.client.revise_agent(agent, config(f"After {revision}."), revision=revision)

    first = local_team.http.get(f"/agents/{agent}/revisions", params={"limit": 2}).json()
    second = local_team.http.get(f"/agents/{agent}/revisions", params={"cursor": first["next_cursor"]}).json()

    assert [[each["revision"] for each in page["items"]] for page in (first, second)] == [[3, 2], [1]]
