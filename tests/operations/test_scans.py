"""MongoDB's profiler watches every operation and the sweeps, in an organisation that has much of everything."""

import pytest

from benchmarks.scale.seeding import copy_run
from greenroom import NewKey, NewMember, NewOrganisation, OrganisationSettings
from greenroom_cli.programs.mongod import mongod
from tests import stacks
from tests.conversations.traffic import conversation, customer
from tests.identity.operations import BODIES, OPERATIONS, ORIGIN, one_of_everything, own_address
from tests.support import eventually, replay

MANY = 120
# What a query may look at besides twice what it returns or changes. Going through `MANY` rows is more.
SLACK = 60
SWEPT = [
    "documents.unclaimed",
    "orchestrator.outbox",
    "orchestrator.deliveries",
    *(f"{service}.tombstones" for service in ("catalog", "orchestrator", "executor", "judge", "forecaster")),
    *(f"{service}.jobs" for service in ("executor", "judge", "forecaster")),
]
# It has a row only for each run that is under way, and the sweep is about all of those.
ALL_LIVE = "orchestrator.outbox"
SMALL_PAGE = {"limit": 5}


@pytest.fixture
def own_stack(tmp_path, models):
    with (
        mongod(tmp_path / "mongo") as url,
        stacks.in_one_process(tmp_path / "home", stacks.variables(url, models.url)) as stack,
    ):
        yield stack


def add_much_of_everything(team, stack, ids):
    """All of it is newer than what the operations name, so a query without an index has to go through it."""
    client, agent = team.client, ids["agent_id"]
    copy_run(stack.settings, ids["run_id"], MANY)
    gate = team.model.hold()
    stopped = client.stop_run(team.start(agent, label="main"), "now").id
    gate.open()
    copy_run(stack.settings, client.wait(stopped).id, MANY)
    client.wait(team.start(agent, label="many", tests=[replay(f"Order {n}?") for n in range(MANY)]))
    client.add_conversations(agent, [conversation(id=f"more-{n}", channel="internal") for n in range(MANY)])
    for n in range(MANY):
        client.create_key(NewKey(name=f"Key {n}", role="viewer"))
        client.save_member(NewMember(subject=f"person-{n}", role="viewer"))


def forecast_with_a_draft(team, agent):
    asked = customer("Do you deliver wedding cakes to hotels?")
    team.client.add_conversations(agent, [conversation(asked, id="cakes")])
    return team.client.wait_for_forecast(agent, team.client.start_forecast(agent).id)


def bodies(team, forecast):
    return BODIES | {
        "save_drafts": {"drafts": [BODIES["save_drafts"]["drafts"][0] | {"id": forecast.drafts[0].id}]},
        "create_agent": {"name": "New", "model": team.model.name},
        "revise_agent": {"name": "Revised", "model": team.model.name},
        "push_suite": {"agent": {"name": "Pushed", "model": team.model.name}, "tests": [BODIES["create_test"]]},
        "start_run": {"label": "main", "baseline": "last"},
        "rejudge_run": {"judge_model": team.model.name},
        "judge_answer": {
            **replay().model_dump(include={"conversation"}),
            "answer": "Yes.",
            "requirements": ["Says yes."],
        },
        "create_key": {"name": "New", "role": "viewer"},
        "save_member": {"subject": "grace", "role": "viewer"},
        "put_secret": {"origin": ORIGIN, "value": "another"},
        "create_webhook": {"url": own_address(team)},
        "create_organisation": NewOrganisation(name="Other").model_dump(),
        "save_settings": OrganisationSettings(judge_model=team.model.name, keep_last_runs=10 * MANY).model_dump(),
        "set_allowances": {"messages": 1000},
        "set_external_id": {"external_id": "tenant"},
    }


def filtered_reads(ids):
    agent, run = f"/agents/{ids['agent_id']}", f"/runs/{ids['run_id']}"
    return [
        ("/agents", {"name": "absent"}),
        ("/audit", {"operation": "create_agent"}),
        ("/audit", {"actor_id": "absent"}),
        (f"{agent}/conversations", {"channel": "website"}),
        (f"{agent}/runs", {"label": "absent"}),
        (f"{agent}/runs", {"labelled": True}),
        (f"{agent}/tests", {"search": "open"}),
        (f"{run}/results", {"outcome": "failed"}),
        *((path, {}) for path in ("/keys", "/members", "/audit", f"{agent}/runs", f"{agent}/conversations")),
    ]


def wasteful(entry):
    used = sum(entry.get(name, 0) for name in ("nreturned", "nMatched", "ndeleted")) + entry["command"].get("skip", 0)
    looked_at = max(entry.get("docsExamined", 0), entry.get("keysExamined", 0))
    # An aggregation sums what it looks at: a month's charges, or the marks.
    scans = entry.get("planSummary") == "COLLSCAN" and not entry["ns"].endswith(ALL_LIVE)
    return scans or (looked_at > 2 * used + SLACK and "aggregate" not in entry["command"])


def in_order(operation):
    """What removes things goes last, and of that what removes most."""
    last = ["erase_conversation", "erase_run", "delete_agent", "delete_organisation"]
    return operation.method == "DELETE", last.index(operation.name) if operation.name in last else -1


def test_no_request_and_no_sweep_scans_a_collection(own_stack, model):
    with own_stack.team(model) as team, own_stack.database() as database:
        ids, profile = one_of_everything(team), database["system.profile"]
        add_much_of_everything(team, own_stack, ids)
        database.create_collection("system.profile", capped=True, size=2**28)
        database.command("profile", 2, sampleRate=1.0)

        for path, query in filtered_reads(ids):
            cursor = team.http.get(path, params=query | SMALL_PAGE).raise_for_status().json()["next_cursor"]
            if cursor:
                team.http.get(path, params=query | SMALL_PAGE | {"cursor": cursor}).raise_for_status()
        team.run(ids["agent_id"], baseline="last")
        forecast = forecast_with_a_draft(team, ids["agent_id"])
        ids["forecast_id"] = forecast.id
        for each in sorted(OPERATIONS, key=in_order):
            body = {"json": bodies(team, forecast).get(each.name, {})} if each.takes_body else {}
            reply = each.send(team.http, ids, stacks.OPERATOR_KEY if each.role == "operator" else None, **body)
            assert reply.is_success, (each.name, reply.text)
            if each.name in {"start_run", "rejudge_run"}:
                team.client.wait(reply.json()["id"])
        swept = {f"{database.name}.{name}" for name in SWEPT}
        eventually(lambda: swept <= set(profile.distinct("ns")))

        entries = list(profile.find({"ns": {"$ne": profile.full_name}}))
        assert len(entries) > len(OPERATIONS)
        assert {(each["ns"], each["planSummary"]): each["command"] for each in entries if wasteful(each)} == {}
