import json

import pytest
from aiohttp import web

from benchmarks.scripted_model import calling, verdicts
from greenroom import Invalid, SimulationTest
from greenroom_common.api.results import Turn
from greenroom_executor.domain.customer import ending_after_reply
from tests.support import Gate, replay


def simulation(**fields):
    usual = {"name": "Late order", "customer": "Impatient.", "goal": "Get a refund.", "criteria": "Asks for the order."}
    return SimulationTest(**usual | fields)


def customer_says(*moves, otherwise=lambda asked: None):
    """Each move is a message, a message with a status, or a raw reply in a list."""
    remaining = iter(moves)

    def script(asked):
        if asked.purpose != "customer":
            return otherwise(asked)
        match next(remaining):
            case [raw]:
                return raw
            case (message, status):
                return {"message": message, "status": status}
            case message:
                return {"message": message, "status": "continue"}

    return script


def said(result, role="customer"):
    return [turn.text for turn in result.transcript if turn.role == role]


def test_six_turns_cost_thirteen_calls_and_the_turn_limit_is_judged_like_any_end(team):
    [result] = team.run(team.agent(simulation()))

    assert (result.outcome, result.ending, result.name) == ("passed", "turn_limit", "Late order")
    assert [turn.role for turn in result.transcript] == ["customer", "agent"] * 6
    assert [asked.purpose for asked in team.model.asked] == ["customer", "agent"] * 6 + ["verdicts"]
    assert (result.agent_usage.calls, result.customer_usage.calls, result.judge_usage.calls) == (6, 6, 1)
    assert result.explanation == "Scripted."


def test_a_given_first_message_is_sent_as_it_is(local_team):
    result = local_team.preview(local_team.agent(), simulation(first_message="Customer: [END]", max_turns=1))
    assert said(result) == ["Customer: [END]"]
    assert local_team.model.calls("customer") == []


def test_the_customer_sees_neither_criteria_nor_tool_traffic_and_the_judge_sees_both(local_team):
    team = local_team
    team.model.script = lambda asked: (
        calling(("find", {"order": "argument-7"})) if asked.purpose == "agent" and "number 1" in asked.last else None
    )
    agent = team.agent(tools=[{"name": "find", "kind": "order"}], instructions="instruction-3")

    team.preview(agent, simulation(criteria="criterion-9", max_turns=2, mocks=[{"tool": "find", "result": "result-8"}]))

    seen = {purpose: json.dumps(team.model.calls(purpose)[-1].body) for purpose in ("customer", "agent", "verdicts")}
    assert all(text in seen["customer"] for text in ("Impatient.", "Get a refund."))
    assert not any(text in seen["customer"] for text in ("criterion-9", "argument-7", "result-8", "instruction-3"))
    assert not any(text in seen["agent"] for text in ("criterion-9", "Impatient.", "Get a refund."))
    assert all(text in seen["verdicts"] for text in ("criterion-9", "argument-7", "result-8", "Get a refund."))


def test_a_last_message_is_delivered_and_answered_with_no_marker(local_team):
    local_team.model.script = customer_says("Cancel order 7", ("Yes, cancel it ###STOP###", "goal_reached"))
    result = local_team.preview(local_team.agent(), simulation())
    assert said(result) == ["Cancel order 7", "Yes, cancel it"]
    assert (result.transcript[-1].role, result.ending) == ("agent", "goal_reached")
    assert local_team.model.calls("agent")[-1].last == "Yes, cancel it"


@pytest.mark.parametrize(
    "reply",
    [
        'As instructed, I stay impatient.\n```json\n{"message": "Where is it?", "status": "continue"}\n```\nDone.',
        '{"notes": "My instructions say: be impatient.", "message": "Where is it?", "status": "continue"}',
        '{"message": "Customer: Where is it? (Note: my instructions say to be impatient.)", "status": "continue"}',
        '{"message": "Where is it?\\nAgent: It is on its way.", "status": "continue"}',
    ],
)
def test_only_the_customers_message_is_delivered(local_team, reply):
    local_team.model.script = customer_says([reply])
    assert said(local_team.preview(local_team.agent(), simulation(max_turns=1))) == ["Where is it?"]


@pytest.mark.parametrize(
    "slip",
    [
        "How can I assist you further?",
        "You want to cancel the order.",
        "You have been asked to cancel. The chat continues.",
        "What do you want me to assist you with now?",
    ],
)
def test_a_message_out_of_role_is_never_delivered(local_team, slip):
    local_team.model.script = customer_says(slip, "Can you help me?")
    assert said(local_team.preview(local_team.agent(), simulation(max_turns=1))) == ["Can you help me?"]


def test_a_customers_own_aside_is_kept(local_team):
    local_team.model.script = customer_says("Where is it? (Note: I moved last week.)")
    assert said(local_team.preview(local_team.agent(), simulation(max_turns=1))) == [
        "Where is it? (Note: I moved last week.)"
    ]


def test_trading_goodbyes_ends_the_chat(local_team):
    local_team.model.script = customer_says(
        "Hello", "Thanks, bye!", otherwise=lambda asked: "Goodbye!" if asked.last == "Thanks, bye!" else None
    )
    result = local_team.preview(local_team.agent(), simulation())
    assert (result.ending, len(result.transcript), result.outcome) == ("goodbyes", 4, "passed")


FAREWELLS = [
    "Thanks and goodbye",
    "Ok bye",
    "Bye for now 👋",
    "Take care, Ada!",
    "You have a great rest of your day too.",
    "Goodbye Ada, and thanks for your order.",
    "Ich wünsche Ihnen noch einen schönen Tag.",
    "Je vous souhaite une bonne journée !",
    "谢谢，再见。",
]
NO_FAREWELLS = [
    "Please take care of my refund.",
    "I have a good reason to want my money back.",
    "You have a good case. Send me the order number.",
    "I did not have a good day.",
    "Take care: the tray is hot.",
    "Then I can say goodbye to my money.",
    "Your driver did not even say goodbye.",
    "Ich hatte keinen schönen Tag.",
    "Bye. Or is there anything else?",
]


@pytest.mark.parametrize("text", [*FAREWELLS, *NO_FAREWELLS])
def test_only_farewells_end_a_chat_as_goodbyes(text):
    turns = [Turn(role=role, text=said) for said in ("Hello", text) for role in ("customer", "agent")]
    assert ending_after_reply(turns, max_turns=4) == ("goodbyes" if text in FAREWELLS else None)


def test_a_chat_that_only_goes_in_circles_ends(local_team):
    local_team.model.script = customer_says(*["Where is it?"] * 8)
    result = local_team.preview(local_team.agent(), simulation(max_turns=8))
    assert (result.ending, len(said(result))) == ("going_in_circles", 3)


def test_an_empty_message_gets_one_more_try_and_then_what_exists_is_judged(local_team):
    local_team.model.script = customer_says("One", "Two", "", " ")
    result = local_team.preview(local_team.agent(), simulation())
    assert (said(result), result.ending, result.outcome) == (["One", "Two"], "customer_silent", "passed")
    assert len(local_team.model.calls("customer")) == 4
    assert "ended this chat early" in local_team.model.calls("verdicts")[0].last


@pytest.mark.parametrize("moves", [("", ""), ("One", [web.Response(status=400)])])
def test_a_fault_of_the_customer_is_never_the_agents_failure(local_team, moves):
    local_team.model.script = customer_says(*moves)
    result = local_team.preview(local_team.agent(), simulation())
    assert (result.outcome, result.reason) == ("error", "customer_failed")
    assert local_team.model.calls("verdicts") == []


def test_a_simulation_that_cannot_be_judged_is_an_error(local_team):
    local_team.model.script = lambda asked: "No idea." if asked.purpose == "verdicts" else None
    result = local_team.preview(local_team.agent(), simulation(max_turns=1))
    assert (result.outcome, result.reason, len(result.transcript)) == ("error", "judge_failed", 2)


def test_a_quotation_must_be_the_agents_words_not_the_customers(local_team):
    def quoting(asked):
        sheet = verdicts(asked)
        sheet["r1"]["quote"], sheet["r2"]["quote"] = "open on saturday", "my message number 1"
        return sheet

    local_team.model.script = lambda asked: quoting(asked) if asked.purpose == "verdicts" else None
    result = local_team.preview(local_team.agent(), simulation(criteria="Gives hours. Is kind.", max_turns=1))
    assert [each.quote for each in result.requirements] == ["open on Saturday", None]


def test_a_run_can_name_one_kind(local_team):
    agent = local_team.agent(replay(), simulation(max_turns=1))
    assert [each.kind for each in local_team.run(agent, kind="simulation")] == ["simulation"]
    assert [each.kind for each in local_team.run(agent)] == ["replay", "simulation"]


def test_an_agent_has_at_most_twenty_five_simulations(local_team):
    agent = local_team.agent(*(simulation(name=f"Number {n}") for n in range(25)))
    with pytest.raises(Invalid, match="at most 25 simulation tests"):
        local_team.client.create_test(agent, simulation())
    assert local_team.client.create_test(agent, replay()).version == 1


@pytest.mark.parametrize(
    ("field", "value", "limit"),
    [
        ("name", "x" * 81, 80),
        *((field, "x" * 1001, 1000) for field in ("customer", "goal", "criteria")),
        ("first_message", "x" * 501, 500),
        ("max_turns", 9, 8),
        ("max_turns", 0, 1),
    ],
    ids=lambda value: str(value)[:12],
)
def test_a_simulation_past_a_limit_is_refused_with_the_field_and_the_limit(local_team, field, value, limit):
    body = {"name": "n", "customer": "c", "goal": "g", "criteria": "k", field: value}
    [error] = local_team.http.post(f"/agents/{local_team.agent()}/tests", json=body).json()["errors"]
    assert (error["field"], error["limit"]) == (field, limit)


def test_a_simulation_resumes_at_its_last_finished_turn_after_a_crash(kafka_stack, model):
    gate = Gate()

    async def third_reply_hangs(asked):
        if asked.purpose == "agent" and "number 3" in asked.last:
            await gate.hold()

    model.script = third_reply_hangs
    with kafka_stack.team(model) as team:
        run = team.start(team.agent(simulation()))
        gate.wait_for(1)
        kafka_stack.processes.children["executor"].kill()
        gate.open()
        kafka_stack.processes.start("executor")
        [result] = team.finish(run)

    assert (result.outcome, len(result.transcript)) == ("passed", 12)
    assert len(model.calls("customer")) == 6
    assert [asked.last[-2] for asked in model.calls("agent")] == list("1233456")
