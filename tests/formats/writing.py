"""Writes this version's data set, through the API: `python -m tests.formats.writing`.

The data set of a released version is never written again.
"""

from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

from greenroom import AgentConfig, Allowances, NewKey, NewMember, SimulationTest
from tests import stacks
from tests.conversations import traffic
from tests.formats import data_sets
from tests.formats.data_sets import MODEL, SLIP
from tests.servers import mongo_server
from tests.support import eventually, replay
from tests.webhooks.receiving import FINISHED, Receiver

ORIGIN = "https://shop.example"


def furnish(team, receiver):
    """Returns the credentials, which are shown only once."""
    client = team.client
    client.set_allowances(Allowances(credits=1000, messages=1000))
    client.put_secret("TOKEN", ORIGIN, "the-token")
    client.save_member(NewMember(subject="ada", role="editor"))
    viewer, revoked = (client.create_key(NewKey(name=name, role="viewer")) for name in ("Viewer", "Revoked"))
    client.revoke_key(revoked.id)
    _make_runs(team, _make_agent(team))
    webhook = client.create_webhook(receiver.url, [FINISHED])
    team.run(next(client.agents()).id, label="draft", tests=[replay("Any rye bread?", id="unsaved")])
    eventually(lambda: client.webhook(webhook.id).last_delivery)
    return {"owner": team.key, "viewer": viewer.key, "revoked": revoked.key, "webhook": webhook.secret}


def _make_agent(team):
    simulation = SimulationTest(
        id="late", name="Late order", customer="Impatient.", goal="Get a refund.", criteria="Is polite.", max_turns=2
    )
    client, agent = team.client, team.agent(replay(id="hours", tags=["hours"]), simulation, name="Bakery")
    asked = {"c1": "Do you sell gift vouchers?", "c2": "Where do visitors park?", "erased": "Is my cake ready?"}
    answer = traffic.agent(thumb="down")
    client.add_conversations(
        agent, [traffic.conversation(traffic.customer(text), answer, id=name) for name, text in asked.items()]
    )
    client.erase_conversation(agent, "erased")
    client.save_answer(agent, traffic.answer())
    assert client.wait_for_forecast(agent, client.start_forecast(agent).id).drafts
    return agent


def _make_runs(team, agent):
    client = team.client
    client.erase_run(client.wait(team.start(agent, test_ids=["hours"])).id)
    first = client.wait(team.start(agent))
    client.revise_agent(agent, AgentConfig(name="Bakery", model=MODEL, instructions=SLIP), revision=1)
    second = client.wait(team.start(agent, baseline=first.id))
    assert second.baseline.regressed == 1
    client.mark(second.id, 0, 0, right=True)
    client.mark(first.id, 0, 0, right=False)


def everything(team):
    """The address of each thing that the organisation has."""

    def listed(url, field="id"):
        return [each[field] for each in data_sets.reply(team.http, url)["items"]]

    yield from ("/me", "/organisation", "/organisation/allowances", "/keys", "/members", "/secrets", "/webhooks")
    yield from ("/audit", "/judge/agreement", f"/organisation/usage?month={team.client.usage().month}", "/agents")
    for agent in (f"/agents/{each}" for each in listed("/agents")):
        yield agent
        for part, field in {"revisions": "revision", "tests": "id", "conversations": "id", "forecasts": "id"}.items():
            yield f"{agent}/{part}"
            yield from (f"{agent}/{part}/{each}" for each in listed(f"{agent}/{part}", field))
        yield f"{agent}/conversations/c1/traces"
        for runs in f"{agent}/runs", f"{agent}/runs?labelled=true":
            yield runs
            for run in listed(runs):
                parts = ["", "/results", "/results?purpose=confirmation", "/events", "/tests", "/flips", "/marks"]
                yield from (f"/runs/{run}{part}" for part in parts)
                if team.client.run(run).baseline:
                    yield f"/runs/{run}/comparison"


def write(folder, scratch, mongo_url):
    with data_sets.environment(mongo_url) as environment, Receiver().serving() as receiver:
        with stacks.in_one_process(scratch, environment) as stack, stack.team(stacks.Model(MODEL, "")) as team:
            credentials = furnish(team, receiver)
            replies = {url: data_sets.reply(team.http, url) for url in everything(team)}
        with stack.database() as database:
            rows = data_sets.lasting_rows(database)
        data_sets.save(folder, receiver.url, rows, {"replies": replies, "credentials": credentials})


if __name__ == "__main__":
    with TemporaryDirectory() as temporary, mongo_server(Path(temporary) / "mongo") as url:
        write(data_sets.FOLDER / version("greenroom"), Path(temporary) / "home", url)
