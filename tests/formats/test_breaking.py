"""Each case edits a copy of the real contracts."""

import json

import pytest

from tests import contracts
from tests.formats.breaking import breaking_changes, promises

NEW = "openapi|components|schemas|NewWebhook"
SHOWN = "openapi|components|schemas|Webhook"
DELIVERY = "openapi|components|schemas|Delivery"
LIST = "openapi|paths|/v1/webhooks|get"
EVENTS = "topics|{namespace}.run-events|messages"
CASE = f"{EVENTS}|greenroom.case.finished.v1|$defs|CaseFinishedData"
INTAKE = "topics|{namespace}.conversation-intake|messages|conversation.received.v1"
TEXT, NULL = {"type": "string"}, {"type": "null"}
REMOVED = sentinel("REMOVED")


@pytest.fixture(scope="module")
def after():
    text = json.dumps(promises(contracts.generated()))

    def changes(place, value):
        *steps, last = (int(step) if step.isdigit() and len(step) == 1 else step for step in place.split("|"))
        edited = parent = json.loads(text)
        for step in steps:
            parent = parent[step]
        if value is REMOVED:
            del parent[last]
        elif last == "+":
            parent.append(value)
        else:
            parent[last] = value
        return breaking_changes(json.loads(text), edited)

    return changes


@pytest.mark.parametrize(
    ("place", "value", "report"),
    [
        (LIST, REMOVED, "GET /v1/webhooks: removed"),
        (f"{LIST}|operationId", "webhooks", "operationId changed"),
        (f"{LIST}|x-role", "owner", "now needs the role owner"),
        (f"{LIST}|responses|200", REMOVED, "200: removed"),
        (f"{LIST}|parameters|0", REMOVED, "query.limit: removed"),
        (f"{LIST}|parameters|+", {"in": "query", "name": "n", "required": True, "schema": TEXT}, "n: now required"),
        (f"{NEW}|required|+", "event_types", "body.event_types: now required"),
        (f"{NEW}|properties|event_types", REMOVED, "body.event_types: removed"),
        (f"{NEW}|properties|event_types|items|enum|0", REMOVED, "'greenroom.run.started.v1' removed"),
        (f"{NEW}|properties|url|maxLength", 100, "url: maxLength tightened"),
        (f"{NEW}|properties|url", {"type": "integer"}, "url: type changed from string to integer"),
        (f"{SHOWN}|properties|url", REMOVED, "200.items[].url: removed"),
        (f"{SHOWN}|required|0", REMOVED, "id: may now be absent"),
        (f"{SHOWN}|properties|url", {"anyOf": [TEXT, NULL]}, "url: type changed from string to null or string"),
        (f"{SHOWN}|properties|created_at", TEXT, "created_at: format changed"),
        (f"{DELIVERY}|properties|attempt", {"type": "number"}, "last_delivery.attempt: type changed"),
        ("openapi|components|schemas|RunEvent|oneOf|0", REMOVED, "greenroom.run.started.v1 removed"),
        (f"{EVENTS}|greenroom.run.started.v1", REMOVED, "greenroom.run.started.v1: removed"),
        (f"{CASE}|properties|tags", REMOVED, "greenroom.case.finished.v1.data.tags: removed"),
        (f"{INTAKE}|required|+", "source", "conversation.received.v1.source: now required"),
    ],
)
def test_a_change_that_breaks_a_caller_is_reported(after, place, value, report):
    assert report in "\n".join(after(place, value))


@pytest.mark.parametrize(
    ("place", "value"),
    [
        ("openapi|paths|/v1/new", {"get": {}}),
        (f"{LIST}|x-role", "viewer"),
        (f"{LIST}|parameters|+", {"in": "query", "name": "n", "schema": TEXT}),
        (f"{NEW}|properties|note", TEXT),
        (f"{NEW}|required", REMOVED),
        (f"{NEW}|properties|url", {"anyOf": [TEXT, NULL]}),
        (f"{SHOWN}|properties|note", TEXT),
        (f"{DELIVERY}|properties|detail", TEXT),
        (f"{DELIVERY}|properties|status|enum|+", "paused"),
        ("openapi|components|schemas|RunEvent|oneOf|+", {"type": "object", "properties": {"type": {"const": "new"}}}),
        (f"{EVENTS}|greenroom.run.paused.v1", {}),
        (f"{CASE}|required|+", "note"),
    ],
)
def test_a_change_that_only_adds_or_asks_for_less_is_not_reported(after, place, value):
    assert after(place, value) == []
