import pytest

from greenroom import Invalid
from greenroom_common.api.tools import Tool
from greenroom_common.sandbox import option
from tests.sandbox.acting import TEST_DATA, action, calls, connection, offered, simulation, uses
from tests.support import replay

COLUMNS = ("default", "off", "simulated", "live", "simulation", "allow_read_only")
READING = ("live", "off", "simulated", "live", "live", "live")
ACTING = ("off", "off", "simulated", "live", "simulated", "simulated")
NEVER = ("unavailable", "unavailable", "refused", "refused", "unavailable", "unavailable")
TABLE = {
    "knowledge": READING,
    "web_search": READING,
    "api_get": ("off", "off", "simulated", "live", "simulated", "live"),
    "api_post": ACTING,
    "api_delete": ACTING,
    "mcp": ACTING,
    "mcp_read_only": ACTING,
    "handoff": ACTING,
    "booking": ACTING,
    "order_look_up": ACTING,
    "form": ("off", "off", "submitted", "submitted", "shown", "shown"),
    "client": ("skipped", "off", "skipped", "skipped", "skipped", "skipped"),
    "personal_login": NEVER,
    "code": NEVER,
    "schedule": NEVER,
}
CELLS = [(row, *cell) for row, cells in TABLE.items() for cell in zip(COLUMNS, cells, strict=True)]
FUNCTIONS = {"knowledge": "search_knowledge", "mcp": "mcp__refund", "mcp_read_only": "mcp_read_only__look_up"}
KNOWLEDGE = [{"title": "Bread", "text": "Rye bread."}]


def tools(shop):
    by_name = {
        "web_search": {"kind": "web_search"},
        "api_get": action(shop, method="GET"),
        "api_post": action(shop),
        "api_delete": action(shop, method="DELETE"),
        "mcp": connection(shop),
        "mcp_read_only": connection(shop),
        "handoff": action(shop, kind="handoff"),
        "booking": action(shop, kind="booking"),
        "order_look_up": action(shop, kind="order", method="GET"),
        "form": {"kind": "form", "fields": ["order"]},
        "client": {"kind": "client"},
        "personal_login": connection(shop, personal_login=True),
        "code": {"kind": "code"},
        "schedule": {"kind": "schedule"},
    }
    return {name: {**tool, "name": name} for name, tool in by_name.items()}


@pytest.mark.parametrize(("row", "column", "expected"), CELLS)
def test_a_tool_does_what_its_cell_of_the_table_says(local_team, shop, search, row, column, expected):
    function = FUNCTIONS.get(row, row)
    local_team.model.script = calls((function, {"order": "1042", "query": "rye"}))
    agent = local_team.agent(**{"knowledge": KNOWLEDGE} if row == "knowledge" else {"tools": [tools(shop)[row]]})
    if column in {"simulation", "allow_read_only"}:
        test, modes = simulation(allow_read_only=column == "allow_read_only"), {}
    else:
        test, modes = replay(), {} if column == "default" else {row: column}

    if expected == "refused":
        with pytest.raises(Invalid, match=f"settings.tools.{row}"):
            local_team.preview(agent, test, tools=modes)
        assert (shop.arrived, shop.mcp_requests) == ([], 0)
        return
    result = local_team.preview(agent, test, tools=modes)

    [use], absent = uses(result), expected in {"off", "unavailable"}
    assert (result.outcome, result.tools, use.failed) == ("passed", {row: expected}, absent)
    assert len(shop.arrived) + len(search.arrived) == (expected == "live" and row != "knowledge")
    assert (function in offered(local_team.model.calls("agent")[0])) != absent
    assert ("Really done." in use.result or "Rye bread." in use.result) == (expected == "live")
    assert (TEST_DATA in use.result) == (expected == "simulated")
    assert not (absent and shop.mcp_requests)


def test_a_simulation_ignores_the_modes_that_replay_tests_in_its_run_obey(team, shop, search):
    team.model.script = calls(("refund", {"order": "1"}), ("shop__refund", {"order": "1"}), ("web", {"query": "rye"}))
    agent = team.agent(
        replay(), simulation(), tools=[action(shop), connection(shop), {"name": "web", "kind": "web_search"}]
    )

    results = team.run(agent, settings={"tools": {"refund": "live", "shop": "live", "web": "off"}})

    assert {result.kind: [use.treatment for use in uses(result)] for result in results} == {
        "replay": ["live", "live", "off"],
        "simulation": ["simulated", "simulated", "live"],
    }
    assert ([each.method for each in shop.arrived], search.arrived) == (["POST", "MCP"], ["/search"])


def test_only_a_page_that_the_search_found_can_be_read(local_team, shop, search):
    def read(url):
        return "web_read_page", {"url": url}

    found = f"{search.url}/pages/found"
    local_team.model.script = calls(
        read(found), ("web", {"query": "rye"}), read(f"{search.url}/pages/other"), read(shop.url), read(found)
    )

    result = local_team.preview(local_team.agent(tools=[{"name": "web", "kind": "web_search"}]), replay())

    assert [use.failed for use in uses(result)] == [True, False, True, True, False]
    assert uses(result)[-1].result == "Rye\nBaked daily."
    assert (search.arrived, shop.arrived) == (["/search", "/pages/found"], [])


def test_run_options_list_every_tool_flag_real_actions_and_say_why_one_is_unavailable(local_team, shop):
    agent = local_team.agent(knowledge=KNOWLEDGE, tools=list(tools(shop).values()))

    listed = local_team.client.run_options(agent).tools

    assert {each.name: (each.default, each.in_simulations) for each in listed} == {
        row: (cells[0], cells[4]) for row, cells in TABLE.items()
    }
    assert {each.name for each in listed if each.real_actions} == {"api_get"} | {
        row for row, cells in TABLE.items() if cells == ACTING
    }
    why = {each.name: each.unavailable for each in listed if each.unavailable}
    assert list(why) == ["personal_login", "code", "schedule"]
    assert "login" in why["personal_login"]
    assert shop.mcp_requests == 0


def test_web_search_with_no_provider_names_the_setting_and_can_still_be_simulated():
    listed = option(Tool(name="web", kind="web_search"), can_search=False)
    assert (listed.default, listed.modes) == ("unavailable", ["off", "simulated"])
    assert "GREENROOM_SEARCH_URL" in listed.unavailable


def test_an_action_with_no_endpoint_cannot_be_live(local_team):
    agent = local_team.agent(tools=[{"name": "human", "kind": "handoff"}])
    with pytest.raises(Invalid, match="off or simulated"):
        local_team.preview(agent, replay(), tools={"human": "live"})


def test_a_connection_that_lists_its_tools_is_not_contacted_unless_it_is_live(local_team, shop):
    local_team.model.script = calls(("shop__refund", {"order": "1"}))

    result = local_team.preview(local_team.agent(tools=[connection(shop, tools=[{"name": "refund"}])]), simulation())

    assert ([use.treatment for use in uses(result)], shop.mcp_requests) == (["simulated"], 0)


def test_a_connection_that_cannot_be_listed_is_an_error_that_says_what_to_check(local_team, shop):
    agent = local_team.agent(tools=[connection(shop, url=f"{shop.mcp_url}-misspelt")])

    result = local_team.preview(agent, simulation())

    assert (result.outcome, result.reason) == ("error", "agent_unavailable")
    assert "404" in result.detail
    assert "`url`" in result.detail
