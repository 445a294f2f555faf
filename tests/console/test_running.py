from playwright.sync_api import expect

from greenroom import Tool
from greenroom_console.rendering import translations
from tests.comparing.slips import WRONG, finished, revise, slipping_agent
from tests.console.browsing import press
from tests.console.test_walks import REFUND
from tests.support import eventually, replay


def test_run_settings_are_remembered_for_each_agent_and_a_switch_alone_calls_nothing(page, local_team):
    agent, other = (local_team.agent(replay(), tools=[REFUND, Tool(name="sums", kind="code")]) for _ in range(2))
    page.goto(f"/agents/{agent}/tests")
    expect(page.locator(".switches li")).to_contain_text(["Can take real actions", "It runs code"])
    page.get_by_role("switch", name="refund").check()
    expect(page.get_by_label("Call it for real")).not_to_be_checked()
    page.goto(f"/agents/{other}/guide/3")
    expect(page.get_by_role("switch", name="refund")).not_to_be_checked()
    page.goto(f"/agents/{agent}/guide/3")
    expect(page.get_by_role("switch", name="refund")).to_be_checked()

    page.goto(f"/agents/{agent}/tests")
    page.get_by_label("Model").fill(f"{local_team.model.name}:other")
    press(page, "Run all")
    page.wait_for_url("**/runs/run_*")
    settings = next(local_team.client.runs(agent)).settings
    assert (settings.tools, settings.model) == ({"refund": "simulated"}, f"{local_team.model.name}:other")


def test_a_run_fills_in_live_survives_a_reload_and_can_be_cancelled(page, local_team):
    gate = local_team.model.hold(when=lambda asked: "slow" in asked.last)
    page.goto(f"/agents/{local_team.agent(replay('quick'), replay('slow'))}/tests")
    press(page, "Run all")
    expect(page.get_by_text("1 of 2")).to_be_visible()
    page.reload()
    press(page, "Stop after current tests")
    expect(page.get_by_text("Stopping")).to_be_visible()
    press(page, "Cancel")
    expect(page.get_by_text("The test was interrupted.")).to_be_visible()
    gate.open()


def test_a_tool_made_live_in_another_tab_does_not_act_from_a_page_that_says_otherwise(page, local_team):
    agent = local_team.agent(replay(), tools=[REFUND])
    page.goto(f"/agents/{agent}/tests")
    press(page, "Edit")
    expect(page.get_by_role("dialog")).to_be_visible()
    live = {"shown": "tools", "listed": "refund", "on": "refund", "live": "refund"}
    assert page.request.post(f"/agents/{agent}/run-settings", form=live, headers={"Sec-Fetch-Site": "same-origin"}).ok

    press(page, "Try this test")
    expect(page.get_by_role("alert")).to_contain_text("now allow real actions")
    press(page, "Close")
    press(page, "Run this test")

    assert eventually(lambda: list(local_team.client.runs(agent)))[0].settings.tools == {}


def test_a_run_of_one_row_does_not_become_the_baseline(page, local_team):
    agent = local_team.agent(replay("One", id="one"), replay("Two"))
    whole = local_team.run(agent)[0].run_id
    local_team.run(agent, test_ids=["one"])
    page.goto(f"/agents/{agent}/tests")
    press(page, "Run all")
    expect(page.get_by_text("No confirmed regression")).to_be_visible()
    assert next(local_team.client.runs(agent)).baseline.run_id == whole


def test_what_changed_can_be_seen_after_the_baseline_is_erased(page, local_team):
    agent = slipping_agent(local_team, "hours")
    before = finished(local_team, agent)
    revise(local_team, agent, "hours")
    run = finished(local_team, agent, baseline="last")
    local_team.client.erase_run(before.id)

    page.goto(f"/runs/{run.id}")
    press(page, "See what changed")

    expect(page.get_by_text("The earlier run has been erased")).to_be_visible()
    expect(page.get_by_text(WRONG)).to_be_visible()
    expect(page.locator(f"a[href*={before.id}]")).to_have_count(0)


def test_an_empty_field_is_refused_in_the_visitors_language(page, local_team):
    form = {"role": "customer", "text": "Hello", "expectation": ""}
    headers = {"Sec-Fetch-Site": "same-origin", "Accept-Language": "de"}
    reply = page.request.post(f"/agents/{local_team.agent()}/editor", headers=headers, form=form)
    assert translations("de").gettext("Fill this in.") in reply.text()
