from dataclasses import replace
from types import SimpleNamespace

import pytest

from greenroom import OrganisationLimits, TooManyRequests, transport
from greenroom_gateway.domain.access import Caller
from greenroom_gateway.domain.rate import RateLimit
from tests.identity.issuing import FRONTEND
from tests.identity.operations import bearer
from tests.support import replay


def test_only_a_listed_origin_may_call_from_a_browser(team):
    asking = {"Access-Control-Request-Method": "PUT", "Access-Control-Request-Headers": "authorization,if-match"}
    allowed = team.http.options("/agents/a", headers={"Origin": FRONTEND, **asking})
    assert (allowed.status_code, allowed.headers["Access-Control-Allow-Origin"]) == (200, FRONTEND)
    for method in ("OPTIONS", "GET"):
        reply = team.http.request(method, "/agents", headers={"Origin": f"{FRONTEND}.example", **asking})
        assert "Access-Control-Allow-Origin" not in reply.headers


def test_a_browser_can_read_etags_and_refusals(team):
    for headers in ({}, bearer("unknown")):
        reply = team.http.get(f"/agents/{team.agent()}", headers={"Origin": FRONTEND, **headers})
        assert reply.headers["Access-Control-Allow-Origin"] == FRONTEND
        assert "ETag" in reply.headers["Access-Control-Expose-Headers"]


def test_the_allowance_of_requests_refills_and_is_not_spent_by_others():
    limit, caller = RateLimit(2), Caller("key", "org", "viewer", "key", "CI")
    for each in (replace(caller, organisation_id="other"), replace(caller, role="member"), caller):
        limit.admit(each, 0)
        limit.admit(each, 0)
    with pytest.raises(TooManyRequests) as refusal:
        limit.admit(caller, 0)
    assert refusal.value.details.retry_after == 30
    limit.admit(caller, 30)


def test_too_many_requests_are_told_how_long_to_wait(team, operator):
    operator.set_limits(team.id, OrganisationLimits(requests_per_minute=1))
    allowed, refused = (team.http.get("/agents") for _ in range(2))
    assert (allowed.status_code, refused.status_code) == (200, 429)
    assert refused.headers["Content-Type"] == "application/problem+json"
    assert int(refused.headers["Retry-After"]) == refused.json()["retry_after"] > 0


def test_the_client_waits_as_told_and_gives_up_in_the_end(team, operator, monkeypatch):
    run, pauses = team.client.wait(team.start(team.agent(replay()))), []
    operator.set_limits(team.id, OrganisationLimits(requests_per_minute=1))
    team.client.me()
    monkeypatch.setattr(transport, "time", SimpleNamespace(sleep=pauses.append))
    with pytest.raises(TooManyRequests):
        team.client.me()
    assert 0 < sum(pauses) <= transport.RATE_LIMIT_PATIENCE_SECONDS

    lift = SimpleNamespace(sleep=lambda _: operator.set_limits(team.id, OrganisationLimits()))
    monkeypatch.setattr(transport, "time", lift)
    assert list(team.client.watch(run.id))[-1].data.sequence == run.sequence
