import secrets

import httpx2
import pytest
from playwright.sync_api import expect
from pydantic import SecretStr

from greenroom import NewKey
from greenroom_cli.programs.child import child, free_port
from greenroom_cli.stack.processes import answers, service_command
from greenroom_common.settings import Settings
from greenroom_console.seals import sign_in_link
from tests import stacks
from tests.console.browsing import press
from tests.identity.issuing import AUDIENCE, LoopbackIssuer


@pytest.fixture
def http(local_stack, local_team):
    with httpx2.Client(base_url=local_stack.url) as client:
        client.post("/sign-in", data={"key": local_team.key}, headers={"Origin": local_stack.url})
        yield client


def test_a_key_signs_in_and_leads_back_until_it_is_revoked(visit, local_team):
    page, key = visit(None), local_team.client.create_key(NewKey(name="Lead", role="admin"))
    page.goto("/admin/members")
    page.get_by_label("API key").fill("grk_wrong")
    press(page, "Sign in with the key")
    expect(page.get_by_role("alert")).to_contain_text("not known")
    page.get_by_label("API key").fill(key.key)
    press(page, "Sign in with the key")
    expect(page.locator("h1")).to_have_text("Members")
    (cookie,) = page.context.cookies()
    assert (cookie["httpOnly"], cookie["sameSite"], key.key in cookie["value"]) == (True, "Lax", False)
    local_team.client.revoke_key(key.id)
    page.reload()
    expect(page.locator("h1")).to_have_text("Sign in")


def test_oidc_signs_in_to_a_console_that_is_a_service_of_its_own(visit, tmp_path, mongo_url, models):
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    with LoopbackIssuer().serving() as issuer:
        trust = {"oidc_issuer": issuer.url, "oidc_audience": AUDIENCE}
        with stacks.in_one_process(tmp_path, stacks.variables(mongo_url, models.url, **trust)) as stack:
            own = {"oidc_client_id": "console", "console_url": url, "session_key": secrets.token_hex(32)}
            own |= {**trust, "service_urls": f'{{"gateway": "{stack.url}"}}'}
            variables = {f"GREENROOM_{name.upper()}": value for name, value in own.items()}
            with (
                child(service_command("console", "127.0.0.1", port), tmp_path / "console.log", variables) as console,
                stack.team(models.new()) as team,
            ):
                console.wait_until(lambda: answers(("127.0.0.1", port)), 60)
                issuer.signed_in = issuer.sign(org_id=team.id, role="viewer")
                page = visit(None, url)
                assert page.goto("/sign-in/callback?code=any&state=").status == 401
                page.goto(f"/agents/{team.agent()}/history")
                press(page, "Continue with single sign-on")
                expect(page.locator("h1")).to_have_text("History")


@pytest.mark.parametrize(
    "headers",
    [
        {},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ],
)
def test_a_form_from_another_site_is_refused(http, local_team, headers):
    agent = {"name": "Planted", "model": "any"}
    assert http.post("/agents", data=agent, headers=headers).status_code == 403
    assert list(local_team.client.agents()) == []
    assert http.post("/agents", data=agent, headers={"Sec-Fetch-Site": "same-origin"}).status_code == 303


def test_the_policy_allows_nothing_inline_and_no_other_host(http):
    for path in ("/", "/missing"):
        rules = [rule.split() for rule in http.get(path).headers["content-security-policy"].split(";")]
        assert ["default-src", "'none'"] in rules
        assert {source for _, *sources in rules for source in sources} == {"'none'", "'self'"}


@pytest.mark.parametrize(
    "onward", ["//other.example", "/\\other.example", "https://other.example", "/\t/other.example"]
)
def test_signing_in_never_leads_to_another_site(http, local_team, onward):
    sent = http.post(
        "/sign-in", data={"key": local_team.key, "next": onward}, headers={"Sec-Fetch-Site": "same-origin"}
    )
    assert sent.headers["location"] == "/"


def test_another_stacks_link_does_not_sign_in(local_stack):
    link = sign_in_link(local_stack.url, Settings(local_key=SecretStr(secrets.token_hex(32))))
    assert httpx2.get(link).status_code == 401
