"""What any version has written, this one must open whole."""

import asyncio
from contextlib import contextmanager
from types import SimpleNamespace

import httpx2
import pytest

from greenroom import Greenroom, NewRun, NotFound, Unauthenticated
from greenroom_common.bus.memory import MemoryBus
from greenroom_common.infrastructure import connected
from greenroom_orchestrator.run_log import RunLog
from tests import stacks
from tests.conversations.traffic import conversation
from tests.formats import data_sets, writing
from tests.webhooks.receiving import Receiver

READ_MODELS = {"orchestrator.runs", "orchestrator.cases", "orchestrator.latest"}
each_data_set = pytest.mark.parametrize("folder", sorted(data_sets.FOLDER.iterdir()), ids=lambda each: each.name)


@contextmanager
def opened(folder, scratch, mongo_url):
    with data_sets.environment(mongo_url) as environment, Receiver().serving() as receiver:
        rows, expected = data_sets.load(folder, receiver.url)
        with stacks.Stack("", stacks.settings_from(environment)).database() as database:
            for name in rows:
                database[name].insert_many(rows[name])
        key = expected["credentials"]["owner"]
        with (
            stacks.in_one_process(scratch, environment) as stack,
            Greenroom(stack.url, key) as client,
            httpx2.Client(base_url=f"{stack.url}/v1", headers={"Authorization": f"Bearer {key}"}, timeout=60) as http,
        ):
            yield SimpleNamespace(stack=stack, client=client, http=http, receiver=receiver, **expected)


def as_far_as(known, value):
    """The value without the fields that were added after `known` was written."""
    if isinstance(known, dict) and isinstance(value, dict):
        return {name: as_far_as(known[name], each) for name, each in value.items() if name in known}
    if isinstance(known, list) and isinstance(value, list) and len(known) == len(value):
        return list(map(as_far_as, known, value, strict=True))
    return value


def assert_reads_as_it_did(old):
    for url, known in old.replies.items():
        assert as_far_as(known, data_sets.reply(old.http, url)) == known, url


def with_infrastructure(stack, act):
    async def run():
        async with connected(stack.settings, MemoryBus()) as infrastructure:
            return await act(infrastructure)

    return asyncio.run(run())


@each_data_set
def test_a_data_set_reads_as_it_did_before_and_after_its_read_models_are_rebuilt(folder, tmp_path, mongo_url):
    with opened(folder, tmp_path, mongo_url) as old:
        assert_reads_as_it_did(old)
        with old.stack.database() as database:
            for name in READ_MODELS:
                database[name].delete_many({})
        with_infrastructure(old.stack, lambda infrastructure: RunLog(infrastructure).rebuild_read_models())
        assert_reads_as_it_did(old)


@each_data_set
def test_a_data_sets_tests_run_again_and_its_keys_secrets_and_erasures_still_hold(folder, tmp_path, mongo_url):
    with opened(folder, tmp_path, mongo_url) as old:
        client, [agent] = old.client, old.client.agents()
        latest, first = client.runs(agent.id)

        again = client.wait(client.start_run(agent.id, NewRun(baseline=first.id)).id)

        assert (again.counts, again.baseline.regressed) == (latest.counts, 1)
        assert old.receiver.wait_for(1)[0].verified(old.credentials["webhook"])["subject"] == again.id
        with Greenroom(old.stack.url, old.credentials["viewer"]) as viewer:
            organisation_id = viewer.me().organisation_id
        with Greenroom(old.stack.url, old.credentials["revoked"]) as revoked, pytest.raises(Unauthenticated):
            revoked.me()
        wanted = ("TOKEN", writing.ORIGIN)
        revealed = with_infrastructure(old.stack, lambda each: each.secrets.reveal(organisation_id, [wanted]))
        assert revealed == {wanted: "the-token"}
        client.add_conversations(agent.id, [conversation(id="erased")])
        with pytest.raises(NotFound):
            client.conversation(agent.id, "erased")


def test_every_lasting_row_has_a_format_and_every_kind_of_them_is_in_a_data_set(tmp_path, mongo_url):
    writing.write(tmp_path / "now", tmp_path / "home", mongo_url)

    rows, _ = data_sets.load(tmp_path / "now", "")
    assert {name for name in rows if any("format" not in row for row in rows[name])} <= READ_MODELS
    assert set(rows) <= {name for folder in data_sets.FOLDER.iterdir() for name in data_sets.load(folder, "")[0]}
