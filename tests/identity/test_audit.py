from concurrent.futures import ThreadPoolExecutor

from tests.identity.operations import OPERATIONS, ORIGIN, Absent, key_for
from tests.support import replay


def test_every_changing_operation_is_recorded_even_when_refused_and_no_read_is(team):
    key = key_for(team, "member")
    for each in OPERATIONS:
        each.send(team.http, Absent(), key.key)

    entries = reversed(list(team.client.audit(actor_id=key.id)))
    assert [(each.operation, each.status) for each in entries] == [
        (each.name, 403) for each in OPERATIONS if each.method != "GET"
    ]


def test_the_trail_says_who_did_what_and_holds_no_text_or_secret(team, issuer, using):
    agent = team.agent(replay("planted question"))
    team.client.put_secret("TOKEN", ORIGIN, "planted-secret")
    team.http.delete(f"/agents/{agent}/tests/planted words")
    key = key_for(team, "admin")
    run = using(issuer.token(team.id, "editor")).start_run(agent)

    started, made, *_, first = team.client.audit()
    assert (started.actor.name, started.operation, started.status) == ("ada", "start_run", 202)
    assert (started.target, made.target) == ({"agent_id": agent, "id": run.id}, {"id": key.id, "role": "admin"})
    assert (first.actor.kind, first.operation) == ("operator", "create_organisation")
    trail = team.http.get("/audit").text
    assert not [text for text in ("planted", key.key, team.key) if text in trail]


def test_a_change_is_recorded_before_it_ends(team):
    gate, agent = team.model.hold(), team.agent()
    with ThreadPoolExecutor(1) as pool:
        pool.submit(team.preview, agent, replay())
        gate.wait_for(1)
        statuses = [each.status for each in team.client.audit(operation="preview_test")]
        gate.open()
    assert statuses == [None]


def test_the_trail_is_paged(team):
    for _ in range(4):
        team.agent()
    first = team.http.get("/audit", params={"limit": 3}).json()
    rest = team.http.get("/audit", params={"cursor": first["next_cursor"]}).json()
    assert [each["id"] for each in first["items"] + rest["items"]] == [each.id for each in team.client.audit()]
