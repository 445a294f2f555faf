from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest

from greenroom import Conflict, Forbidden, Invalid, NewKey, NewMember, OrganisationLimits, Unauthenticated
from greenroom_common import clock
from tests.identity.operations import bearer, key_for
from tests.support import replay


def test_a_key_is_shown_once_and_stored_nowhere(team, stack, using):
    made = team.client.create_key(NewKey(name="CI", role="builder"), "once")
    with pytest.raises(Conflict, match=made.id):
        team.client.create_key(NewKey(name="CI", role="builder"), "once")

    me = using(made.key).me()
    assert (me.id, me.name, me.role, me.organisation_id) == (made.id, "CI", "editor", team.id)
    assert [key.name for key in team.client.api_keys()] == ["CI", "Owner"]
    with stack.database() as database:
        assert not any(made.key in str(list(database[name].find())) for name in database.list_collection_names())


def test_a_revoked_key_stops_at_once(team, using):
    key = key_for(team, "viewer")
    using(key.key).me()
    team.client.revoke_key(key.id)
    with pytest.raises(Unauthenticated, match="revoked"):
        using(key.key).me()


def test_a_key_works_until_it_expires(team, stack, using):
    with pytest.raises(Invalid, match="future"):
        team.client.create_key(NewKey(name="Late", role="viewer", expires_at=clock.now()))
    key = team.client.create_key(NewKey(name="Brief", role="viewer", expires_at=clock.now() + timedelta(hours=1)))
    using(key.key).me()
    with stack.database() as database:
        database["gateway.keys"].update_one({"id": key.id}, {"$set": {"expires_at": clock.now()}})
    with pytest.raises(Unauthenticated, match="expired"):
        using(key.key).me()


def test_keys_and_tokens_stop_with_their_organisation(team, stack, issuer):
    credentials = [team.key, issuer.token(team.id, "owner")]
    assert [team.http.get("/agents", headers=bearer(each)).status_code for each in credentials] == [200, 200]
    with stack.database() as database:
        database["gateway.organisations"].delete_one({"organisation_id": team.id})
    assert [team.http.get("/agents", headers=bearer(each)).status_code for each in credentials] == [401, 401]


def test_only_an_owner_makes_changes_or_removes_an_owner(team, using):
    admin = using(key_for(team, "admin").key)
    owner = team.client.save_member(NewMember(subject="ada", role="owner"))
    for attempt in (
        lambda: admin.create_key(NewKey(name="Mine", role="owner")),
        lambda: admin.revoke_key(team.client.me().id),
        lambda: admin.save_member(NewMember(subject="bob", role="owner")),
        lambda: admin.save_member(NewMember(subject="ada", role="viewer")),
        lambda: admin.remove_member(owner.id),
    ):
        with pytest.raises(Forbidden, match="Only an owner"):
            attempt()


def test_the_last_lasting_owner_cannot_go(team, using, issuer):
    own_key = team.client.me().id
    team.client.create_key(NewKey(name="Brief", role="owner", expires_at=clock.now() + timedelta(hours=1)))
    with pytest.raises(Conflict, match="last owner"):
        team.client.revoke_key(own_key)

    member = team.client.save_member(NewMember(subject="ada", role="owner"))
    team.client.revoke_key(own_key)
    ada = using(issuer.token(team.id))
    with pytest.raises(Conflict, match="last owner"):
        ada.remove_member(member.id)
    with pytest.raises(Conflict, match="last owner"):
        ada.save_member(NewMember(subject="ada", role="admin"))


def test_owners_keys_that_are_all_revoked_at_once_leave_one(team, issuer):
    ids = [team.client.me().id, *(key_for(team, "owner").id for _ in range(5))]
    team.http.headers.update(bearer(issuer.token(team.id, "owner")))
    with ThreadPoolExecutor(len(ids)) as pool:
        assert 409 in set(pool.map(lambda each: team.http.delete(f"/keys/{each}").status_code, ids))
    assert any(key["revoked_at"] is None for key in team.http.get("/keys").json()["items"])


def test_the_operator_lists_organisations_limits_them_and_lets_an_owner_back_in(team, operator, using):
    operator.set_limits(team.id, OrganisationLimits(max_concurrent_cases=3))
    assert next(each for each in operator.organisations() if each.id == team.id).max_concurrent_cases == 3
    assert using(operator.create_owner_key(team.id).key).me().role == "owner"


def test_an_open_event_stream_ends_when_its_key_is_revoked(team):
    gate, key = team.model.hold(), key_for(team, "viewer")
    run = team.start(team.agent(replay()))
    with team.http.stream("GET", f"/runs/{run}/events", headers=bearer(key.key)) as stream:
        assert stream.status_code == 200
        team.client.revoke_key(key.id)
        stream.read()
    assert team.client.run(run).finished_at is None
    gate.open()
