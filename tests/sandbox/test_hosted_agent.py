import pytest

from benchmarks.scripted_model import calling
from greenroom_executor.domain.replies import MOST_STEPS, MOST_TOOL_CALLS
from tests.sandbox.acting import action, both_kinds, calls, offered, simulation, uses
from tests.support import replay

RETURNS = {
    "name": "Return",
    "when": "The customer wants money back.",
    "steps": ["Ask for the order number.", {"instruction": "Pay it back.", "tool": "refund"}],
}
START, FINISH = ("start_procedure", {"name": "Return"}), ("finish_step", {})
LEAD = {"name": "call_back", "kind": "form", "fields": ["email", {"name": "phone", "required": False}]}


def system_text(asked):
    return asked.body["messages"][0]["content"]


@pytest.mark.parametrize(
    ("kind", "mode", "treatment"),
    [(replay, "off", "off"), (replay, "live", "live"), (simulation, "live", "simulated")],
)
def test_a_procedure_goes_step_by_step_and_its_actions_obey_the_table(local_team, shop, kind, mode, treatment):
    local_team.model.script = calls(START, FINISH, ("refund", {"order": "1"}), FINISH, FINISH)
    agent = local_team.agent(procedures=[RETURNS], tools=[action(shop)])

    first, second, refund, last, beyond = uses(local_team.preview(agent, kind(), tools={"refund": mode}))

    opening = system_text(local_team.model.calls("agent")[0])
    assert RETURNS["when"] in opening
    assert "Pay it back." not in opening
    assert first.result == "Step 1 of 2: Ask for the order number."
    assert second.result.endswith("is not available." if treatment == "off" else "Pay it back. Use refund.")
    assert (refund.treatment, len(shop.arrived)) == (treatment, treatment == "live")
    assert (last.result, beyond.failed) == ("The procedure is finished.", True)


def test_a_procedure_keeps_its_place_between_turns_and_not_between_cases(local_team, shop):
    local_team.model.script = lambda asked: (calls(START) if asked.last == "Hello" else calls(FINISH))(asked)
    agent = local_team.agent(procedures=[RETURNS], tools=[action(shop)])

    assert uses(local_team.preview(agent, simulation(max_turns=2)))[1].result.startswith("Step 2 of 2")
    assert uses(local_team.preview(agent, replay()))[0].result == "Error: No procedure is under way."


@both_kinds
@pytest.mark.parametrize(("platform", "other"), [("website", "internal"), ("internal", "website")])
def test_a_platform_decides_tools_and_extra_instructions_and_guardrails_hold_on_each(local_team, kind, platform, other):
    agent = local_team.agent(
        guardrails=["Give no medical advice."],
        platform_instructions={each: f"You are on {each}." for each in (platform, other)},
        tools=[{"name": each, "kind": "client", "platforms": [each]} for each in (platform, other)],
    )

    local_team.preview(agent, kind(), platform=platform)

    [asked] = local_team.model.calls("agent")
    assert system_text(asked).startswith(f"Be helpful.\n\nYou are on {platform}.")
    assert system_text(asked).endswith("Give no medical advice.")
    assert (other in system_text(asked), offered(asked)) == (False, [platform])


def test_settings_default_to_the_first_deployment_and_simulations_to_the_website(local_team):
    model = local_team.model
    agent = local_team.agent(
        replay(),
        simulation(),
        deployments=[{"platform": each, "model": f"{model.name}:{each}"} for each in ("internal", "website")],
        platform_instructions={"internal": "Staff.", "website": "Visitors."},
    )

    def played(**new):
        model.asked.clear()
        local_team.run(agent, **new)
        return {(system_text(each).split()[-1], each.body["model"].split(":")[1]) for each in model.calls("agent")}

    assert played() == {("Staff.", "internal"), ("Visitors.", "internal")}
    assert played(kind="simulation") == {("Visitors.", "internal")}
    assert played(settings={"platform": "website"}) == {("Visitors.", "website")}


def test_in_a_replay_test_the_agent_fills_a_form_and_is_judged_on_that(local_team):
    local_team.model.script = calls(("call_back", {"phone": "1"}), ("call_back", {"email": "ada@example.org"}))

    result = local_team.preview(local_team.agent(tools=[LEAD]), replay(), tools={"call_back": "live"})

    assert [(use.treatment, use.failed) for use in uses(result)] == [("skipped", True), ("submitted", False)]
    assert "ada@example.org" in local_team.model.calls("verdicts")[0].last
    assert result.transcript[-1].displayed == []


@both_kinds
def test_only_a_simulations_judge_sees_what_tools_returned_and_every_judge_what_was_displayed(local_team, kind):
    local_team.model.script = calls(("search_knowledge", {"query": "hours"}), ("live_chat", {}))
    knowledge = [{"title": "Hours", "text": "Our hours are 6:15 to 11:45."}]
    agent = local_team.agent(knowledge=knowledge, tools=[{"name": "live_chat", "kind": "handoff"}])

    local_team.preview(agent, kind(), tools={"live_chat": "simulated"})

    shown = local_team.model.calls("verdicts")[0].last
    assert ("6:15" in shown, "Live chat" in shown) == (kind is simulation, True)


def test_in_a_simulation_a_form_is_shown_under_the_reply_and_contact_details_are_recognised(local_team):
    def script(asked):
        if asked.purpose == "customer":
            return {"message": "It is ada@example.org, or +41 44 555 01 23.", "status": "goal_reached"}
        return calls(("call_back", {}))(asked) if asked.last == "Hello" else None

    local_team.model.script = script

    _, reply, answer, _ = local_team.preview(local_team.agent(tools=[LEAD]), simulation(max_turns=2)).transcript

    assert [(each.kind, each.fields) for each in reply.displayed] == [("form", ["email", "phone"])]
    assert answer.contact_details == {"email": "ada@example.org", "phone": "+41 44 555 01 23"}
    assert "Call back" in local_team.model.calls("customer")[0].last


@both_kinds
@pytest.mark.parametrize(("at_once", "steps"), [(1, MOST_STEPS), (MOST_TOOL_CALLS + 1, 1)])
def test_an_agent_that_only_calls_tools_is_stopped(local_team, kind, at_once, steps):
    local_team.model.script = lambda asked: calling(*[("scroll", {})] * at_once) if asked.purpose == "agent" else None

    result = local_team.preview(local_team.agent(tools=[{"name": "scroll", "kind": "client"}]), kind())

    assert (result.outcome, result.reason, result.answer) == ("error", "timeout", None)
    assert (len(local_team.model.calls("agent")), len(uses(result))) == (steps, steps - 1)


def test_the_time_for_a_reply_bounds_its_tools_too(local_team, shop):
    local_team.model.script = calls(("refund", {"order": "slow"}))
    agent = local_team.agent(tools=[action(shop, timeout_seconds=300)])

    result = local_team.preview(agent, replay(), tools={"refund": "live"}, reply_seconds=1.5)

    assert (result.outcome, result.reason, len(shop.arrived)) == ("error", "timeout", 1)
    assert [use.failed for use in uses(result)] == [True]
