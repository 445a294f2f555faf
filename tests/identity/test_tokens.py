from datetime import timedelta

import jwt
import pytest

from greenroom import Conflict, Forbidden, NewMember, NewOrganisation, Unauthenticated, Unavailable
from greenroom_common import clock
from greenroom_gateway.issuer import FRESH_SECONDS, REFETCH_PAUSE_SECONDS, USABLE_SECONDS, Issuer
from tests.identity.issuing import AUDIENCE, LoopbackIssuer
from tests.identity.operations import bearer, key_for


def test_a_token_has_the_highest_role_that_it_claims_and_otherwise_is_a_member(team, issuer, using):
    for claimed, role in [("builder", "editor"), (["x", "admin", "viewer"], "admin"), ("operator", "member")]:
        me = using(issuer.token(team.id, claimed)).me()
        assert (me.kind, me.name, me.role, me.organisation_id) == ("token", "ada", role, team.id)
    with pytest.raises(Forbidden):
        list(using(issuer.token(team.id)).agents())


def test_a_token_that_fails_any_check_is_refused(team, issuer):
    claims = jwt.decode(issuer.token(team.id, "owner"), options={"verify_signature": False})
    header, hour = {"kid": issuer.key_id}, timedelta(hours=1)
    tokens = {
        "expired": issuer.token(team.id, exp=clock.now() - hour),
        "never expires": issuer.token(team.id, exp=None),
        "not valid yet": issuer.token(team.id, nbf=clock.now() + hour),
        "another audience": issuer.token(team.id, aud="other"),
        "no audience": issuer.token(team.id, aud=None),
        "another issuer": issuer.token(team.id, iss=f"{issuer.url}/other"),
        "no subject": issuer.token(team.id, sub=None),
        "no organisation": issuer.token(None),
        "an unknown organisation": issuer.token("unknown"),
        "two organisations": issuer.token([team.id, "org_local"]),
        "a query for an organisation": issuer.token({"$ne": ""}),
        "another key": jwt.encode(claims, jwt.Key.load(LoopbackIssuer().key, "ES256"), "ES256", header),
        "a shared secret": jwt.encode(claims, jwt.Key.load("s" * 32, "HS256"), "HS256", header),
        "unsigned": jwt.encode(claims, None, "none", header),
        "not a token": "a.b.c",
    }
    for fault, token in tokens.items():
        assert team.http.get("/me", headers=bearer(token)).status_code == 401, fault


def test_an_external_id_names_one_organisation(team, issuer, operator, using):
    external = f"tenant|{team.id}"
    operator.set_external_id(team.id, external)
    assert using(issuer.token(external)).me().organisation_id == team.id
    with pytest.raises(Conflict):
        operator.create_organisation(NewOrganisation(name="Twin", external_id=external))
    with pytest.raises(Conflict):
        operator.set_external_id("org_local", external)
    with pytest.raises(ValueError, match="form of"):
        operator.set_external_id("org_local", team.id)


def test_a_members_record_wins_over_the_claim_and_removal_does_not_bring_the_claim_back(team, issuer, using):
    ada = using(issuer.token(team.id, "admin"))
    member = team.client.save_member(NewMember(subject="ada", role="viewer"))
    assert (ada.me().id, ada.me().role, list(team.client.members())) == (member.id, "viewer", [member])
    team.client.remove_member(member.id)
    assert (ada.me().role, list(team.client.members())) == ("member", [])
    team.client.save_member(NewMember(subject="ada", role="builder"))
    assert ada.me().role == "editor"


def test_only_an_owner_demotes_someone_whose_token_claims_owner(team, issuer, using):
    ada, admin = using(issuer.token(team.id, "owner")), using(key_for(team, "admin").key)
    admin.save_member(NewMember(subject="ada", role="viewer"))
    assert ada.me().role == "owner"
    team.client.save_member(NewMember(subject="ada", role="admin"))
    ada.save_member(NewMember(subject="ada", role="editor"))
    assert ada.me().role == "editor"


@pytest.fixture
def rotating():
    """An issuer, and a checker of its tokens whose clock is the issuer's `seconds`."""
    with LoopbackIssuer().serving() as server:
        server.seconds = 0
        yield server, Issuer(server.url, AUDIENCE, lambda: server.seconds).verified_claims


@pytest.mark.parametrize("algorithm", ["RS256", "EdDSA"])
async def test_a_new_key_is_fetched_but_not_for_every_token_that_names_one(rotating, algorithm):
    server, verify = rotating
    await verify(old := server.sign())
    server.rotate(algorithm)
    for _ in range(20):
        with pytest.raises(Unauthenticated):
            await verify(server.sign())
    assert server.fetches == 1

    server.seconds += REFETCH_PAUSE_SECONDS
    assert (await verify(server.sign()))["sub"] == "ada"
    with pytest.raises(Unauthenticated):
        await verify(old)


async def test_a_withdrawn_key_stops_working(rotating):
    server, verify = rotating
    await verify(old := server.sign())
    server.rotate()
    server.seconds += FRESH_SECONDS + 1
    with pytest.raises(Unauthenticated):
        await verify(old)


async def test_known_keys_outlast_only_a_short_outage_of_the_issuer(rotating):
    server, verify = rotating
    await verify(server.sign())
    server.down, server.seconds = True, FRESH_SECONDS + 1
    await verify(server.sign())
    server.seconds = USABLE_SECONDS + 1
    with pytest.raises(Unavailable):
        await verify(server.sign())


async def test_an_issuer_that_calls_itself_something_else_is_not_trusted(rotating):
    server, verify = rotating
    server.calls_itself = f"{server.url}/other"
    with pytest.raises(Unavailable):
        await verify(server.sign())
