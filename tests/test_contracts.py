import json
from typing import get_args

import jsonschema

from greenroom_common.api.events import EventType
from greenroom_common.messages.intake import ConversationReceived
from tests import contracts
from tests.conversations.traffic import conversation
from tests.formats.breaking import breaking_changes, promises
from tests.support import replay


def validate(message):
    jsonschema.validate(message, contracts.generated()[f"schemas/{message['type']}.json"])


def test_the_committed_contracts_are_what_the_models_generate():
    committed = {
        path.relative_to(contracts.FOLDER).as_posix(): json.loads(path.read_text())
        for path in contracts.FOLDER.rglob("*.json")
        if path != contracts.BASELINE
    }
    current = committed == contracts.generated()
    assert current, "run `make contracts`"


def test_no_promise_of_the_baseline_is_broken():
    assert breaking_changes(json.loads(contracts.BASELINE.read_text()), promises(contracts.generated())) == []


def test_a_webhook_can_ask_for_every_type_of_event():
    assert list(contracts.generated()["asyncapi.json"]["channels"]["run-events"]["messages"]) == [*get_args(EventType)]


def test_real_messages_fit_their_schemas_even_with_a_new_field(local_team):
    events = list(local_team.client.watch(local_team.start(local_team.agent(replay()))))
    received = ConversationReceived(organisation_id=local_team.id, agent_id="agent", conversation=conversation())

    for message in [*events, received]:
        validate(message.model_dump(mode="json") | {"new": 1})
