"""What holds for every page."""

import pytest
from playwright.sync_api import expect

from benchmarks.scripted_model import completion
from greenroom import NewKey, Tool
from tests.console.bakery import furnish
from tests.console.browsing import press, serious_faults
from tests.support import replay

MARKUP = '"></textarea><b id=planted>'


@pytest.fixture(scope="module")
def bakery(local_stack, models):
    with local_stack.team(models.new()) as team:
        team.pages = furnish(team, MARKUP)
        yield team


def opened(page, addresses):
    for name, address in addresses.items():
        assert page.goto(address).ok, name
        page.evaluate("document.querySelectorAll('main details').forEach(each => each.open = true)")
        yield name


def test_markup_shows_as_text_and_axe_finds_no_serious_fault(visit, bakery):
    page, showing = visit(bakery.key), set()
    for name in opened(page, {**bakery.pages, "sign-in": "/sign-in"}):
        assert (page.locator("#planted").count(), serious_faults(page)) == (0, []), name
        showing |= {name} if MARKUP in page.inner_text("main") else set()
    assert showing >= {
        "agents",
        "configure",
        "revision",
        "chats",
        "chat",
        "tests",
        "result",
        "compare",
        "admin/members",
    }


def test_every_page_fits_a_phone_and_the_dark_colours_can_be_read(visit, bakery):
    page = visit(bakery.key, viewport={"width": 360, "height": 700}, color_scheme="dark", locale="de-CH")
    for name in opened(page, bakery.pages):
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, name
        if name in {"tests", "result", "compare", "run"}:
            expect(page.locator(".side a[href$=history]")).to_be_visible()
            assert serious_faults(page) == []


def test_a_viewer_sees_no_control_that_they_cannot_use(visit, bakery):
    page = visit(bakery.client.create_key(NewKey(name="Reader", role="viewer")).key)
    for name in opened(page, {name: address for name, address in bakery.pages.items() if "/" not in name}):
        controls = "main :is(textarea, form[method=post] button, [type=checkbox]), a[href*=admin], a[href*=editor]"
        assert page.locator(controls).count() == 0, name
    assert {page.goto(address).status for name, address in bakery.pages.items() if "/" in name} == {403}


def test_markup_in_a_tools_call_and_result_shows_as_text(page, local_team):
    call = {"id": "1", "type": "function", "function": {"name": "find", "arguments": '{"order": ["<b id=planted>"]}'}}
    local_team.model.script = lambda asked: (
        completion(None, tool_calls=[call]) if asked.purpose == "agent" and len(asked.body["messages"]) == 2 else None
    )
    agent = local_team.agent(
        replay(mocks=[{"tool": "find", "result": "<b id=planted>"}]), tools=[Tool(name="find", kind="order")]
    )
    page.goto(f"/runs/{local_team.run(agent)[0].run_id}/results/0")
    expect(page.locator(".tool pre")).to_contain_text(["<b id=planted>", "<b id=planted>"])
    assert page.locator("#planted").count() == 0


def test_the_language_and_the_colours_can_be_chosen(visit, bakery):
    page = visit(bakery.key, locale="it-CH")
    page.goto("/")
    expect(page.locator("h1")).to_have_text("Agenti")
    page.locator("[name=language]").select_option("en")
    page.locator("[name=theme]").select_option("dark")
    page.locator("footer button").click()
    expect(page.locator("h1")).to_have_text("Agents")
    expect(page.locator("html")).to_have_css("color-scheme", "dark")
    press(page, "Sign out")
    expect(page.locator("h1")).to_have_text("Sign in")
