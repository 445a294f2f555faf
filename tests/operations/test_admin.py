import json
import secrets

import pytest

from greenroom_cli.arguments import parser
from greenroom_cli.commands import admin as command
from greenroom_cli.errors import UsageError
from greenroom_cli.stack.home import Home
from greenroom_common import clock
from greenroom_common.api.problems import NotFound
from greenroom_common.bus.topics import CASE_HEADER, ERASURES
from greenroom_common.messages.erasures import Erasure, WholeOrganisation
from tests import stacks
from tests.end_to_end.test_separation import kafka_records
from tests.support import replay


@pytest.fixture(scope="module")
def stopped(tmp_path_factory, mongo_url, models):
    """The data that a local stack has left, with two runs."""
    folder = tmp_path_factory.mktemp("admin")
    environment = stacks.variables(mongo_url, models.url, data_dir=str(folder))
    with stacks.in_one_process(folder, environment) as stack, stack.team(models.new()) as team:
        agent = team.agent(replay())
        stack.runs = [team.client.wait(team.start(agent)).id for _ in range(2)]
    return stack


@pytest.fixture
def admin(stopped, monkeypatch, capsys):
    def run(*words, **changed):
        monkeypatch.setattr(command, "read_settings", lambda: stopped.settings.model_copy(update=changed))
        status = command.main(parser().parse_args(["admin", *words]))
        return status, capsys.readouterr().out.splitlines()

    monkeypatch.setattr(command.logs, "to_standard_error", lambda: None)
    return run


def indexes(stack):
    with stack.database() as database:
        found = {name: database[name].index_information() for name in database.list_collection_names()}
    return {name: each for name, each in found.items() if len(each) > 1}


def plant(stack, topic, value, headers=()):
    row = {"topic": topic, "cause": "KeyError", "key": "key", "value": value, "headers": headers, "at": clock.now()}
    with stack.database() as database:
        return database["orchestrator.dead_letters"].insert_one({"_id": secrets.token_hex(8), **row}).inserted_id


def erasure(organisation_id):
    return ERASURES.record(Erasure(organisation_id=organisation_id, target=WholeOrganisation())).value


def test_prepare_creates_the_topics_and_every_index_that_the_services_would(admin, stopped, kafka_url):
    own = {"kafka_url": kafka_url, "namespace": f"test-{secrets.token_hex(4)}"}
    fresh = stacks.Stack("", stopped.settings.model_copy(update=own))

    assert admin("prepare", **own) == (0, [])

    assert indexes(fresh) == indexes(stopped)
    assert not any(kafka_records(fresh).values())


def test_rebuild_brings_back_read_models_that_were_lost(admin, stopped):
    with stopped.database() as database:
        before = list(database["orchestrator.cases"].find().sort("_id"))
        database["orchestrator.cases"].drop()

        admin("rebuild")

        assert list(database["orchestrator.cases"].find().sort("_id")) == before != []


def test_events_are_replayed_for_all_runs_for_one_or_since_a_time(admin, stopped):
    _, everything = admin("replay-events")
    _, second = admin("replay-events", "--run", stopped.runs[1])

    assert (len(everything), [json.loads(line)["data"]["sequence"] for line in second]) == (6, [1, 2, 3])
    assert admin("replay-events", "--since", json.loads(second[0])["time"]) == (0, second)
    with pytest.raises(NotFound):
        admin("replay-events", "--run", "run_unknown")


def test_a_deployment_gets_its_events_and_dead_letters_on_kafka_and_no_command(admin, stopped, kafka_url):
    letter = plant(stopped, ERASURES.name, erasure("org_on_kafka"))

    admin("replay-events", kafka_url=kafka_url)
    admin("retry-dead-letters", letter, kafka_url=kafka_url)

    records = kafka_records(stacks.Stack("", stopped.settings.model_copy(update={"kafka_url": kafka_url})))
    assert {topic: len(each) for topic, each in records.items() if each} == {"run-events": 6, "erasures": 1}


def test_a_retried_letter_is_handled_and_goes_and_one_that_fails_again_or_cannot_be_sent_stays(admin, stopped):
    plant(stopped, ERASURES.name, erasure("org_gone"))
    plant(stopped, "case-replies", b"unreadable")
    plant(stopped, "conversation-intake", b"")
    ended = plant(stopped, "executor-commands", b"{}", [(CASE_HEADER, "run_1/0")])

    assert admin("retry-dead-letters")[0] == 0

    topics = sorted(line.split("\t")[2] for line in admin("dead-letters")[1])
    assert topics == ["case-replies", "conversation-intake", "executor-commands"]
    assert admin("retry-dead-letters", ended)[0] == 1
    with stopped.database() as database:
        assert "org_gone" in repr(list(database["judge.tombstones"].find()))


def test_local_data_that_another_command_is_using_is_left_alone(admin, stopped):
    with Home(stopped.settings.data_dir).owning(), pytest.raises(UsageError, match="Stop it first"):
        admin("rebuild")
