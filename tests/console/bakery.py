"""An organisation with something on every page."""

from datetime import timedelta

from benchmarks.scripted_model import verdicts
from greenroom import AnswerToSave, ChatMessage, NewMember, NewRun, RealConversation
from greenroom_cli.commands.demo import EDIT, SUITE
from greenroom_cli.suites.suite import read_suite
from greenroom_common import clock
from tests.forecaster.traffic import steady

ANSWERS = {
    "nut": "Sorry, everything is baked in one kitchen that handles nuts, so our croissants are not safe for him.",
    "How much": "A birthday cake for eight costs 48 francs. Please order it two days ahead.",
    "Lieferung": "Die Lieferung innerhalb von Zürich kostet 9 Franken.",
    "domenica": "No, la domenica siamo chiusi.",
}


def following_the_prompt(mark):
    def script(asked):
        if asked.purpose == "agent" and "Saturday" in asked.last:
            late = EDIT[1] in asked.body["messages"][0]["content"]
            return f"On Saturday we are open from 7:00 until {'16:00' if late else '13:00'}. See you then!{mark}"
        if asked.purpose == "agent":
            return next((f"{answer}{mark}" for word, answer in ANSWERS.items() if word in asked.last), None)
        if asked.purpose == "verdicts" and "until 16:00" in asked.last:
            why = f"The answer gives 16:00 as the closing time, not 13:00.{mark}"
            return verdicts(asked) | {"r1": {"verdict": "not_met", "quote": "until 16:00", "explanation": why}}
        return None

    return script


def furnish(team, mark=""):
    """Returns the address of each page. `mark` is added to names and texts."""
    client, suite = team.client, read_suite(SUITE)
    team.model.script = following_the_prompt(mark)
    config = suite.agent.model_copy(update={"model": team.model.name, "name": f"{suite.agent.name}{mark}"})
    tests = [test.model_copy(update={"tags": [*test.tags, *filter(None, [mark])]}) for test in suite.tests]
    agent = client.push(config, tests).agent.id
    messages = [
        {"role": "customer", "text": f"Are you open on Saturday evening?{mark}"},
        {"role": "agent", "text": f"Yes, we are open all day.{mark}", "thumb": "down"},
        {"role": "customer", "text": "And are your croissants free of nuts?"},
        {"role": "agent", "text": ANSWERS["nut"], "thumb": "up"},
    ]
    latest = RealConversation(id="evening", time=clock.now() - timedelta(minutes=5), messages=messages)
    client.add_conversations(agent, [latest, *steady("hours", "gluten", "dogs")])
    client.save_answer(
        agent, AnswerToSave(conversation_id="evening", message_id="3", expectation=f"Warns of nuts.{mark}")
    )
    client.wait(client.start_run(agent).id)
    client.push(config.model_copy(update={"instructions": config.instructions.replace(*EDIT) + mark}), [])
    run = client.wait(client.start_run(agent, NewRun(baseline="last")).id).id
    client.wait_for_forecast(agent, client.start_forecast(agent).id)
    chat = client.chat(agent, ChatMessage(text=f"When do you close on Saturday?{mark}")).id
    client.save_member(NewMember(subject=f"support-lead{mark}", role="editor"))
    client.put_secret("SHOP_TOKEN", "https://shop.example", "a value")
    own = f"/agents/{agent}"
    return {
        "agents": "/",
        "configure": f"{own}?chat={chat}",
        "revision": f"{own}/revisions/2",
        "chats": f"{own}/chats",
        "chat": f"{own}/chats/evening",
        "tests": f"{own}/tests",
        "replay": f"{own}/tests/cake-price",
        "simulation": f"{own}/tests/cancel-cake",
        "forecasts": f"{own}/forecasts",
        "history": f"{own}/history",
        "run": f"/runs/{run}",
        "result": f"/runs/{run}/results/0",
        "chat-result": f"/runs/{run}/results/6",
        "compare": f"/runs/{run}/compare",
        "editor/guide": f"{own}/guide/3",
        "editor/import": f"{own}/import",
        **{f"admin/{name}": f"/admin/{name}" for name in ("keys", "members", "secrets", "budgets")},
    }
