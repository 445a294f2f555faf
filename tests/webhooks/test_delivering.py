from datetime import timedelta

import pytest
from standardwebhooks import WebhookVerificationError

from greenroom import Greenroom
from greenroom_common import clock
from greenroom_orchestrator.webhooks import schedule
from tests import stacks
from tests.support import Gate, eventually, replay
from tests.webhooks.receiving import CASE, FINISHED, STARTED, Receiver


def last_delivery(client, webhook, status):
    return eventually(lambda: (last := client.webhook(webhook.id).last_delivery) and last.status == status and last)


def hurry(stack, webhook, **changes):
    """Brings the webhook's waiting deliveries forward to now."""
    with stack.database() as database:
        waiting = {"webhook_id": webhook.id, "due": {"$exists": True}}
        database["orchestrator.deliveries"].update_many(waiting, {"$set": {"due": clock.now(), **changes}})


def test_a_webhook_gets_the_runs_events_with_signatures_that_verify(team, receiver):
    webhook, other = team.client.create_webhook(receiver.url), team.client.create_webhook(receiver.url, [STARTED])
    team.client.delete_webhook(other.id)

    run = team.start(team.agent(replay(), replay("And on Sunday?")))

    watched = [each.model_dump(mode="json") for each in team.client.watch(run)]
    arrived = receiver.wait_for(4)
    events = [each.verified(webhook.secret) for each in arrived]
    assert sorted(events, key=lambda event: event["data"]["sequence"]) == watched
    assert len({each.headers["webhook-id"] for each in arrived}) == 4
    with pytest.raises(WebhookVerificationError):
        arrived[0].verified(other.secret)
    assert last_delivery(team.client, webhook, "delivered").response_status == 204


def test_a_webhook_gets_only_its_types_of_its_organisation_and_no_preview(local_stack, local_team, model, receiver):
    agent = local_team.agent(replay())
    local_team.client.create_webhook(receiver.url, [CASE, FINISHED])
    local_team.preview(agent, replay())
    with local_stack.team(model) as stranger:
        stranger.run(stranger.agent(replay()))

    run = local_team.start(agent)

    eventually(lambda: FINISHED in [each.event["type"] for each in receiver.arrived if each.event["subject"] == run])
    seen = [(each.event["subject"], each.event["type"]) for each in receiver.wait_for(2)]
    assert sorted(seen) == [(run, CASE), (run, FINISHED)]


def test_a_webhook_that_is_made_during_a_run_hears_of_its_end(local_team, receiver):
    gate = local_team.model.hold()
    local_team.start(local_team.agent(replay()))
    gate.wait_for(1)

    local_team.client.create_webhook(receiver.url, [STARTED, FINISHED])
    gate.open()

    assert [each.event["type"] for each in receiver.wait_for(1)] == [FINISHED]


@pytest.mark.parametrize("status", [500, 307])
def test_a_failed_delivery_comes_again_with_the_same_id_and_follows_no_redirect(
    local_stack, local_team, receiver, status
):
    receiver.status, client = status, local_team.client
    webhook = client.create_webhook(receiver.url, [FINISHED])
    local_team.run(local_team.agent(replay()))
    failed = last_delivery(client, webhook, "retrying")

    receiver.status = 200
    hurry(local_stack, webhook)

    assert last_delivery(client, webhook, "delivered").attempt == len(receiver.arrived) > 1
    assert (failed.response_status, failed.detail) == (status, f"The receiver answered {status}.")
    assert len({(each.path, each.headers["webhook-id"], each.body) for each in receiver.arrived}) == 1
    assert receiver.arrived[-1].verified(webhook.secret)


def test_a_delivery_is_given_up_at_its_deadline(local_stack, local_team, receiver):
    receiver.status = 500
    webhook = local_team.client.create_webhook(receiver.url, [FINISHED])
    local_team.run(local_team.agent(replay()))
    last_delivery(local_team.client, webhook, "retrying")

    hurry(local_stack, webhook, give_up_at=clock.now() - timedelta(seconds=1))

    assert last_delivery(local_team.client, webhook, "given_up").next_attempt_at is None


def test_a_receiver_that_never_answers_holds_up_no_run_and_no_other_webhook(local_team, receiver, monkeypatch):
    monkeypatch.setattr(schedule, "ATTEMPT_SECONDS", 3600)
    with Receiver().serving() as silent:
        silent.gate = Gate()
        stuck = local_team.client.create_webhook(silent.url)
        local_team.client.create_webhook(receiver.url)

        local_team.run(local_team.agent(replay()), settings={"repeats": 20})

        receiver.wait_for(22)
        silent.gate.wait_for(1)
        assert local_team.client.webhook(stuck.id).last_delivery is None
        local_team.client.delete_webhook(stuck.id)


def test_a_waiting_delivery_outlasts_a_restart_and_a_rotation_of_the_key(tmp_path, mongo_url, model, receiver):
    receiver.status, new_key = 503, "n" * 32
    environment = stacks.variables(mongo_url, model.url)

    def with_keys(*keys):
        return stacks.in_one_process(tmp_path, environment | {"GREENROOM_SECRET_KEYS": ",".join(keys)})

    with with_keys(stacks.SECRET_KEY) as stack, stack.team(model) as team:
        webhook = team.client.create_webhook(receiver.url, [FINISHED])
        team.run(team.agent(replay()))
        last_delivery(team.client, webhook, "retrying")
    with with_keys(new_key, stacks.SECRET_KEY) as stack, Greenroom(stack.url, stacks.OPERATOR_KEY) as operator:
        assert operator.rotate_secrets().reencrypted == 1
    receiver.status = 204
    hurry(stack, webhook)

    with with_keys(new_key) as stack, Greenroom(stack.url, team.key) as client:
        last_delivery(client, webhook, "delivered")
    assert receiver.arrived[-1].verified(webhook.secret)["type"] == FINISHED
