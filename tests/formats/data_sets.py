"""A data set: a database's lasting rows as Extended JSON, with what the API said of them when they were written."""

import json
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

from bson import json_util

from benchmarks.scripted_model import ScriptedModel, verdicts
from tests import stacks
from tests.support import loopback_server

FOLDER = Path(__file__).parent / "data"
MODEL = "scripted"
SLIP = "We never open."
# Stands for the webhook's receiver, which has another port each time.
RECEIVER = "{receiver}"
# Forecasts and audit entries have a limited life. They keep the field, and MongoDB never removes them.
NEVER = datetime(2999, 1, 1, tzinfo=UTC)
_PASSING = ("jobs", "stops", "outbox", "tombstones", "unclaimed", "totals", "deliveries", "dead_letters", "chats")


def _script(asked):
    """An agent that has the slip in its instructions repeats it when it is asked about Saturday, and fails."""
    if asked.purpose == "agent" and SLIP in str(asked.body) and "Saturday?" in asked.last:
        return SLIP
    return verdicts(asked, "not_met") if asked.purpose == "verdicts" and SLIP in asked.last else None


@contextmanager
def environment(mongo_url):
    """The settings of a fresh namespace, the same for writing a data set and for opening it."""
    with loopback_server(ScriptedModel(_script).app()) as url:
        prices = json.dumps({MODEL: {"call": "0.01"}})
        yield stacks.variables(mongo_url, url, prices=prices, secret_keys="the-key-of-the-data-sets-in-the-tests")


def lasting_rows(database):
    names = [name for name in sorted(database.list_collection_names()) if name.rpartition(".")[2] not in _PASSING]
    found = {name: list(database[name].find().sort("_id")) for name in names}
    return {
        name: [row | {"expires_at": NEVER} if row.get("expires_at") else row for row in rows]
        for name, rows in found.items()
        if rows
    }


def reply(http, url):
    response = http.get(url).raise_for_status()
    if response.headers["Content-Type"].startswith("text/event-stream"):
        return [json.loads(line[5:]) for line in response.text.splitlines() if line.startswith("data:")]
    return response.json()


def save(folder, receiver_url, rows, expected):
    """A line for each row and for each reply."""
    lines = {
        "rows.jsonl": [
            json_util.dumps({"collection": name, "row": row}, json_options=json_util.CANONICAL_JSON_OPTIONS)
            for name in rows
            for row in rows[name]
        ],
        "replies.jsonl": [json.dumps(each) for each in expected["replies"].items()],
        "credentials.json": [json.dumps(expected["credentials"], indent=1)],
    }
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in lines.items():
        (folder / name).write_text("\n".join(content).replace(receiver_url, RECEIVER) + "\n")


def load(folder, receiver_url):
    """Returns what `save` was given."""

    def lines(name):
        return (folder / name).read_text().replace(RECEIVER, receiver_url).splitlines()

    rows = {}
    for each in map(json_util.loads, lines("rows.jsonl")):
        rows.setdefault(each["collection"], []).append(each["row"])
    credentials = json.loads((folder / "credentials.json").read_text())
    return rows, {"replies": dict(map(json.loads, lines("replies.jsonl"))), "credentials": credentials}
