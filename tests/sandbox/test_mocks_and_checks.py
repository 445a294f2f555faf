from tests.sandbox.acting import TEST_DATA, action, both_kinds, calls, connection, simulation, uses
from tests.support import replay


def decided(result):
    return [each for each in result.requirements if each.decided_by == "code"]


@both_kinds
def test_the_mock_that_names_most_arguments_answers(local_team, shop, kind):
    mocks = [
        {"tool": "refund", "result": "Any order."},
        {"tool": "refund", "arguments": {"order": 1042}, "result": {"refunded": True}},
        {"tool": "refund", "arguments": {"order": "7"}, "error": "Too late."},
        {"tool": "shop.refund", "result": "By MCP."},
    ]
    local_team.model.script = calls(
        *[("refund", {"order": order, "why": "late"}) for order in ("1042", "7", "8")],
        ("shop__refund", {"order": "1"}),
        ("shop__look_up", {"order": "1"}),
    )

    result = local_team.preview(local_team.agent(tools=[action(shop), connection(shop)]), kind(mocks=mocks))

    *mocked, unmocked = uses(result)
    assert [(use.result, use.failed) for use in mocked] == [
        ('{"refunded":true}', False),
        ("Error: Too late.", True),
        ("Any order.", False),
        ("By MCP.", False),
    ]
    assert TEST_DATA in unmocked.result
    assert (result.tools, shop.arrived) == ({"refund": "simulated", "shop": "simulated"}, [])


def test_a_mode_that_the_run_chose_comes_before_a_mock(local_team, shop):
    local_team.model.script = calls(("refund", {}))
    agent, test = local_team.agent(tools=[action(shop)]), replay(mocks=[{"tool": "refund", "result": "Mocked."}])

    assert uses(local_team.preview(agent, test, tools={"refund": "live"}))[0].result == "Really done."
    assert uses(local_team.preview(agent, test, tools={"refund": "off"}))[0].treatment == "off"


def test_a_mocked_get_stays_simulated_with_allow_read_only(local_team, shop):
    local_team.model.script = calls(("refund", {}))
    test = simulation(allow_read_only=True, mocks=[{"tool": "refund", "result": "Mocked."}])

    [use] = uses(local_team.preview(local_team.agent(tools=[action(shop, method="GET")]), test))

    assert (use.result, shop.arrived) == ("Mocked.", [])


@both_kinds
def test_tool_checks_are_decided_in_code(local_team, shop, kind):
    checks = [
        ({"tool": "refund"}, "met"),
        ({"tool": "cancel"}, "not_met"),
        ({"tool": "cancel", "called": False}, "met"),
        ({"tool": "refund", "called": False}, "not_met"),
        ({"tool": "refund", "arguments": {"order": 1042}}, "met"),
        ({"tool": "refund", "arguments": {"order": 7}}, "not_met"),
        ({"tool": "refund", "arguments": {"order": 7}, "called": False}, "met"),
        ({"tool": "shop"}, "met"),
        ({"tool": "shop.refund"}, "not_met"),
        ({"order": ["shop.look_up", "refund"]}, "met"),
        ({"order": ["refund", "shop.look_up"]}, "not_met"),
        ({"order": ["refund", "refund"]}, "not_met"),
    ]
    local_team.model.script = calls(("shop__look_up", {"order": "1042"}), ("refund", {"order": "1042", "why": "late"}))
    agent = local_team.agent(tools=[action(shop), action(shop, "cancel"), connection(shop)])

    result = local_team.preview(agent, kind(tool_checks=[check for check, _ in checks]))

    assert [each.verdict for each in decided(result)] == [verdict for _, verdict in checks]
    assert (result.outcome, shop.arrived) == ("failed", [])


@both_kinds
def test_a_check_on_a_tool_that_the_agent_did_not_have_is_not_assessable(local_team, shop, kind):
    agent = local_team.agent(
        tools=[action(shop, platforms=["internal"]), connection(shop), connection(shop, name="me", personal_login=True)]
    )
    names = ["unknown", "refund", "shop.unknown", "me.refund"]

    result = local_team.preview(agent, kind(tool_checks=[{"tool": name, "called": False} for name in names]))

    assert (result.outcome, result.reason) == ("not_assessable", "unverifiable")
    assert [each.verdict for each in decided(result)] == ["not_assessable"] * 4
    assert decided(result)[-1].explanation == "The tool me.refund was unavailable in this run."


@both_kinds
def test_a_refused_call_meets_no_check_and_still_breaks_a_ban(local_team, shop, kind):
    local_team.model.script = calls(("refund", '{"order": '), ("shop", {}))
    checks = [{"tool": "refund"}, {"tool": "shop"}, {"tool": "refund", "called": False}]

    result = local_team.preview(local_team.agent(tools=[action(shop), connection(shop)]), kind(tool_checks=checks))

    assert [each.verdict for each in decided(result)] == ["not_met"] * 3
    assert "refused" in decided(result)[0].explanation
