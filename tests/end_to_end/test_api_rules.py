import json
import re

import httpx2
import pytest
from aiohttp import web

from greenroom import AgentConfig, Greenroom, Invalid, NewOrganisation, Unavailable
from greenroom_common.internal_http import HttpServices
from greenroom_common.requests.catalog import GetAgent
from greenroom_gateway.main import public_app
from tests.identity import operations
from tests.identity.operations import one_of_everything
from tests.stacks import OPERATOR_KEY
from tests.support import loopback_server, replay

JSON = {"Content-Type": "application/json"}
TEST = replay().model_dump()
OPERATIONS = [
    (method.upper(), path.removeprefix("/v1"), operation["operationId"])
    for path, methods in public_app().openapi()["paths"].items()
    for method, operation in methods.items()
]


def refusal(reply):
    """The status and the fields at fault, of a reply that must be an RFC 9457 problem."""
    problem = reply.json()
    assert reply.headers["Content-Type"] == "application/problem+json"
    assert problem["type"].startswith("urn:greenroom:problem:")
    assert problem["title"] and problem["detail"] and problem["status"] == reply.status_code
    return reply.status_code, [error["field"] for error in problem["errors"]]


@pytest.mark.parametrize("authorization", [None, "Bearer", "Bearer grk_unknown", "Basic {key}"])
def test_every_operation_refuses_a_caller_without_a_key(local_team, authorization):
    del local_team.http.headers["Authorization"]
    headers = {"Authorization": authorization.format(key=local_team.key)} if authorization else {}

    for method, path, name in OPERATIONS:
        reply = local_team.http.request(method, re.sub(r"{\w+}", "1", path), headers=headers)
        assert (refusal(reply), reply.headers["WWW-Authenticate"]) == ((401, []), "Bearer"), name
    assert local_team.http.head("/agents", headers=headers).status_code == 401


def test_the_operator_and_an_organisation_cannot_do_each_others_work(local_team):
    operator = {"Authorization": f"Bearer {OPERATOR_KEY}"}
    assert refusal(local_team.http.get("/agents", headers=operator)) == (403, [])
    assert refusal(local_team.http.post("/organisations", json={"name": "Mine"})) == (403, [])


def test_the_things_of_another_organisation_are_not_found(team, stack):
    ids = one_of_everything(team)
    with stack.team(team.model) as stranger:
        for each in operations.OPERATIONS:
            if each.path.startswith(("/agents/", "/runs/")):
                assert refusal(each.send(stranger.http, ids)) == (404, []), each.name
    assert team.client.test(ids["agent_id"], ids["test_id"]).version == 1


def test_names_and_idempotency_keys_belong_to_one_organisation(local_team, local_stack):
    config = AgentConfig(name="Bakery", model="small")
    with local_stack.team(local_team.model) as other:
        assert other.client.create_agent(config, "key").id != local_team.client.create_agent(config, "key").id


def test_an_idempotency_key_makes_one_organisation_and_fits_no_other_settings(local_stack, model):
    with Greenroom(local_stack.url, OPERATOR_KEY) as operator:
        first, second = (operator.create_organisation(NewOrganisation(name="One"), model.name) for _ in range(2))
        with pytest.raises(Invalid, match="different request"):
            operator.create_organisation(NewOrganisation(name="One", settings={"judge_model": "large"}), model.name)
    assert first.id == second.id


@pytest.mark.parametrize(("service", "request_name"), [("catalog", "ListAgents"), ("orchestrator", "ListRuns")])
def test_a_service_answers_only_to_the_gateways_key(kafka_stack, model, service, request_name):
    environment = kafka_stack.processes.environment
    url = f"{json.loads(environment['GREENROOM_SERVICE_URLS'])[service]}/internal/{request_name}"

    with kafka_stack.team(model) as team, httpx2.Client(trust_env=False) as http:
        body = {"organisation_id": team.id, "paging": {}} | ({"agent_id": "a"} if service == "orchestrator" else {})

        def call(key):
            return http.post(url, json=body, headers={"Authorization": f"Bearer {key}"} if key else {})

        assert [refusal(call(key)) for key in (None, team.key, OPERATOR_KEY)] == [(401, [])] * 3
        assert call(environment["GREENROOM_INTERNAL_KEY"]).status_code == 200


async def test_a_proxys_error_page_in_place_of_a_service_means_unavailable():
    async def bad_gateway(_):
        return web.Response(status=502, text="<h1>Bad Gateway</h1>")

    proxy = web.Application()
    proxy.router.add_post("/internal/{name}", bad_gateway)
    with loopback_server(proxy) as url:
        services = HttpServices(lambda _: url, "key")
        with pytest.raises(Unavailable, match="catalog"):
            await services.ask(GetAgent(organisation_id="org", agent_id="agent"))
        await services.close()


@pytest.mark.parametrize(
    "body",
    [b'{"name": ', b"[" * 10_000 + b"]" * 10_000, b'{"name": "\\ud800"}', b'{"name": "\xff"}', b'{"name": NaN}'],
    ids=["cut off", "deeply nested", "half a surrogate pair", "not UTF-8", "NaN"],
)
def test_a_body_that_is_not_json_is_malformed(local_team, body):
    assert refusal(local_team.http.post("/agents", content=body, headers=JSON)) == (400, [])


def test_a_body_without_its_content_type_is_told_so(local_team):
    reply = local_team.http.post("/agents", content='{"name": "Bakery", "model": "small"}')
    assert refusal(reply) == (400, [])
    assert "Content-Type" in reply.json()["detail"]


@pytest.mark.parametrize(
    ("path", "body", "field"),
    [
        ("tests", None, "body"),
        ("tests", [], "body"),
        ("runs", {"tests": [TEST]}, "label"),
        ("runs", {"settings": {"repeat": 2}}, "settings.repeat"),
        ("previews", {}, "test"),
        ("previews", {"test_id": "missing"}, "test_id"),
        ("previews", {"test": TEST, "settings": {"repeats": 2}}, "settings.repeats"),
    ],
)
def test_a_refusal_names_the_field_as_the_caller_writes_it(local_team, path, body, field):
    assert refusal(local_team.http.post(f"/agents/{local_team.agent()}/{path}", json=body)) == (422, [field])


def test_a_refusal_lists_a_hundred_faults_and_counts_them_all(local_team):
    problem = local_team.http.post("/agents", json={f"unknown{n}": n for n in range(2000)}).json()
    assert (len(problem["errors"]), problem["detail"]) == (100, "name: Required (and 2000 more)")


def test_odd_ids_are_not_found(team):
    agent = team.agent()
    for odd in ("%00", "%FF", "🥐", "$where", "a%2Fb", "x" * 2000):
        for url in (f"/agents/{odd}", f"/agents/{agent}/tests/{odd}", f"/runs/{odd}", f"/runs/{odd}/events"):
            assert refusal(team.http.get(url)) == (404, []), url


def test_every_list_refuses_a_bad_cursor_or_limit(local_team):
    agent = local_team.agent(replay())
    run = local_team.client.wait(local_team.start(agent)).id
    lists = ["/agents", f"/runs/{run}/results", *(f"/agents/{agent}/{each}" for each in ("tests", "runs", "revisions"))]

    for url in lists:
        for name, value in [("cursor", "junk"), ("cursor", "é"), ("cursor", "e30"), ("limit", 0), ("limit", 501)]:
            assert refusal(local_team.http.get(url, params={name: value})) == (422, [name]), url


def test_a_wrong_method_is_told_all_the_right_ones(local_team):
    reply = local_team.http.patch("/agents/a/tests/t")
    assert refusal(reply) == (405, [])
    assert set(reply.headers["Allow"].split(", ")) == {"GET", "HEAD", "PUT", "DELETE"}


def test_the_openapi_document_is_public_and_refers_only_to_schemas_that_it_holds(local_stack):
    reply = httpx2.get(f"{local_stack.url}/openapi.json", trust_env=False)
    referred = set(re.findall(r'"#/components/schemas/([^"]+)"', reply.text))
    assert "ProblemDetails" in referred
    assert referred <= reply.json()["components"]["schemas"].keys()
