"""Generated from the OpenAPI document: whatever is sent, the reply is in the contract and is no 500."""

from contextlib import closing
from http.client import HTTPConnection

import numpy  # noqa: F401 - hypothesis trips over it while the stack's thread is halfway through importing it
import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, seed, settings
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
    status_code_conformance,
)

from tests.identity.operations import DOCUMENT, OPERATIONS, Absent, bearer, one_of_everything, own_address
from tests.stacks import OPERATOR_KEY

EXAMPLES = 5
CHECKS = [not_a_server_error, status_code_conformance, content_type_conformance, response_schema_conformance]
WITH_BODY = [each for each in OPERATIONS if each.takes_body]


def credential_for(operation, team):
    return OPERATOR_KEY if operation.role == "operator" else team.key


@pytest.fixture(scope="module")
def contract():
    return schemathesis.openapi.from_dict(DOCUMENT)


@pytest.fixture(scope="module")
def furnished(stack, models):
    with stack.team(models.new()) as team:
        yield team, one_of_everything(team)


@pytest.mark.parametrize("operation", OPERATIONS, ids=lambda each: each.name)
def test_generated_requests_get_replies_within_the_contract(operation, contract, furnished, stack, request):
    team, ids = furnished
    if operation.path.startswith("/organisation"):  # a generated limit would turn the later examples away
        team = request.getfixturevalue("team")
        ids = {"organisation_id": team.id}
    # A generated URL could be anyone's, so the only agent that ever runs is the saved one, and it stays as it is.
    real = {} if operation.method == "DELETE" or operation.name == "revise_agent" else ids

    @seed(1)
    @settings(
        max_examples=EXAMPLES,
        deadline=None,
        database=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    @given(contract[f"/v1{operation.path}"][operation.method].as_strategy())
    def holds(case):
        case.path_parameters = {name: real.get(name, value) for name, value in (case.path_parameters or {}).items()}
        if operation.name == "start_run" and isinstance(case.body, dict):
            case.body.pop("agent", None)
        if operation.name == "push_suite":
            case.body["agent"]["name"] = "Never run"
        if operation.name == "create_webhook" and isinstance(case.body, dict):
            case.body["url"] = own_address(team)
        case.call_and_validate(base_url=stack.url, headers=bearer(credential_for(operation, team)), checks=CHECKS)

    holds()


@pytest.mark.parametrize(
    ("body", "status"),
    [(b'{"name": ', 400), (b"[" * 10_000 + b"]" * 10_000, 400), (b"\xff", 400), (b'{"$where": "1"}', 422)],
    ids=["cut off", "deeply nested", "not UTF-8", "an operator"],
)
def test_every_operation_refuses_a_malformed_body(team, body, status):
    for each in WITH_BODY:
        assert each.send(team.http, Absent(), credential_for(each, team), content=body).status_code == status, each.name


def test_every_operation_refuses_an_oversized_body_before_it_is_sent(team, stack):
    for each in WITH_BODY:
        with closing(HTTPConnection(stack.url.removeprefix("http://"), timeout=60)) as connection:
            headers = {"Content-Length": str(2**30), **bearer(credential_for(each, team))}
            connection.request(each.method, f"/v1{each.path.format_map(Absent())}", headers=headers)
            assert connection.getresponse().status == 413, each.name


def test_no_value_acts_as_a_mongodb_operator(team):
    agent = team.agent()
    assert team.http.put("/members", json={"subject": {"$ne": ""}, "role": "viewer"}).status_code == 422
    for text in ("$role", '{"$ne": ""}', ".*"):
        assert team.http.put("/members", json={"subject": text, "role": "viewer"}).json()["subject"] == text
        assert team.http.delete(f"/keys/{text}").status_code == 404
        assert team.http.get("/me", headers=bearer(text)).status_code == 401
        for url, name in [("/audit", "actor_id"), ("/agents", "name"), (f"/agents/{agent}/runs", "label")]:
            assert team.http.get(url, params={name: text}).json()["items"] == []
        assert team.client.agent(team.agent(name=text)).config.name == text
