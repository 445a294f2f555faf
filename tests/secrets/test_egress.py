"""Names are resolved by a fake, and nothing is dialled but this test's own server."""

import asyncio
from ipaddress import ip_address
from urllib.parse import urlsplit

import httpcore2
import pytest
from aiohttp import web

from greenroom_common.egress.client import Egress, Refused
from greenroom_common.egress.policy import Policy
from greenroom_common.settings import Settings
from tests.support import loopback_server

OWN = "127.0.0.1"
PRIVATE = [OWN, "10.1.2.3", "172.16.0.1", "192.168.1.1", "100.64.0.1", "::1", "fd12::1", "::ffff:10.0.0.1"]
WRAPPED = ["64:ff9b::a00:1", "2002:a00:1::"]
NEVER = ["169.254.169.254", "168.63.129.16", "100.100.100.200", "fd00:ec2::254", "fe80::1", "224.0.0.1", "::"]


@pytest.mark.parametrize(
    ("addresses", "deployed", "local"),
    [(["93.184.216.34", "2606:4700::1"], True, True), (PRIVATE + WRAPPED, False, True), (NEVER, False, False)],
)
def test_the_policy_allows_public_addresses_and_a_local_stack_its_own_network(addresses, deployed, local):
    for address in map(ip_address, addresses):
        assert [Policy(own_network=own).allows("a.test", address) for own in (False, True)] == [deployed, local]


def test_an_operator_allows_networks_and_names():
    policy = Policy.allowing(["10.1.0.0/16", "Shop.test"], own_network=False)
    asked = [("a.test", "10.1.2.3"), ("shop.test", "10.2.0.1"), ("a.test", "10.2.0.1")]
    assert [policy.allows(host, ip_address(address)) for host, address in asked] == [True, True, False]


@pytest.fixture(scope="module")
def port():
    async def answer(request):
        if "to" in request.query:
            raise web.HTTPFound(request.query["to"])
        return web.Response(text=request.host, headers={"Connection": "close"})

    app = web.Application()
    app.router.add_get("/", answer)
    with loopback_server(app) as url:
        yield urlsplit(url).port


@pytest.fixture
def dialled(monkeypatch, port):
    """Notes each attempt, and fails any other than the server's before a socket is opened."""
    attempts, connect = [], httpcore2.AnyIOBackend.connect_tcp

    async def guarded(self, address, to_port, *rest):
        attempts.append(address)
        assert (address, to_port) == (OWN, port)
        return await connect(self, address, to_port, *rest)

    monkeypatch.setattr(httpcore2.AnyIOBackend, "connect_tcp", guarded)
    return attempts


def fetch(url, dns_answers, chosen_by="tenant", **settings):
    """Each look-up takes the next of `dns_answers`."""

    async def resolve(_):
        return dns_answers.pop(0)

    async def get():
        egress = Egress(Settings(**settings), resolve)
        try:
            return (await egress.client(chosen_by).get(url, follow_redirects=True)).text
        finally:
            await egress.close()

    return asyncio.run(get())


def test_the_checked_address_is_the_dialled_one_and_a_second_answer_changes_nothing(port, dialled):
    answers = [["10.0.0.1", OWN], ["10.0.0.2"]]
    assert fetch(f"http://shop.test:{port}", answers, allowed_addresses=[OWN]) == f"shop.test:{port}"
    assert (dialled, answers) == ([OWN], [["10.0.0.2"]])


def test_a_deployment_attempts_no_connection_to_its_own_machine(port, dialled):
    with pytest.raises(Refused, match="not a public address"):
        fetch(f"http://shop.test:{port}", [[OWN]])
    assert dialled == []


def test_every_redirect_is_checked(port, dialled):
    url = f"http://a.test:{port}/?to=http://b.test:{port}/?to=http://c.test:{port}/"
    with pytest.raises(Refused, match=r"c\.test"):
        fetch(url, [[OWN], [OWN], [OWN]], allowed_addresses=["a.test", "b.test"])
    assert dialled == [OWN, OWN]


def test_a_local_stack_reaches_its_own_machine_except_at_an_address_that_a_model_chose(port, dialled):
    url, local = f"http://shop.test:{port}", {"local_key": "k" * 32}
    assert fetch(url, [[OWN]], **local)
    with pytest.raises(Refused):
        fetch(url, [[OWN]], "model", **local)
    assert dialled == [OWN]
