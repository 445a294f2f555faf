from concurrent.futures import ThreadPoolExecutor

import pytest

from greenroom import Conflict, Greenroom, NotFound
from greenroom_common.api.webhooks import MOST_WEBHOOKS
from tests.erasure.searching import holding
from tests.stacks import OPERATOR_KEY
from tests.support import eventually, replay


def test_the_secret_is_shown_once_and_stored_nowhere_in_the_clear(local_stack, local_team, receiver):
    created = local_team.client.create_webhook(receiver.url, idempotency_key="once")
    with pytest.raises(Conflict, match=created.id):
        local_team.client.create_webhook(receiver.url, idempotency_key="once")

    shown = [local_team.http.get(url).text for url in ("/webhooks", f"/webhooks/{created.id}", "/secrets", "/audit")]
    assert not [text for text in shown if created.secret in text]
    assert holding(local_stack, created.secret) == set()
    assert list(local_team.client.secrets()) == []
    local_team.run(local_team.agent(replay()))
    assert receiver.wait_for(3)[0].verified(created.secret)


def test_the_limit_holds_under_concurrent_creates_and_the_list_is_paged(local_team, receiver):
    def create(_):
        return local_team.http.post("/webhooks", json={"url": receiver.url}).status_code

    with ThreadPoolExecutor(6) as pool:
        assert sorted(pool.map(create, range(MOST_WEBHOOKS + 2))) == [201] * MOST_WEBHOOKS + [422] * 2

    first = local_team.http.get("/webhooks", params={"limit": 3}).json()
    rest = local_team.http.get("/webhooks", params={"cursor": first["next_cursor"]}).json()
    assert len({each["id"] for each in first["items"] + rest["items"]}) == MOST_WEBHOOKS == 3 + len(rest["items"])


@pytest.mark.parametrize("fault", [{"url": "not a URL"}, {"event_types": []}, {"event_types": ["run.ended"]}])
def test_a_webhook_needs_a_web_address_and_known_event_types(local_team, receiver, fault):
    reply = local_team.http.post("/webhooks", json={"url": receiver.url, **fault})
    assert reply.status_code == 422
    assert reply.json()["errors"][0]["field"].startswith(*fault)


def with_failing_deliveries(team, receiver):
    receiver.status = 503
    webhook = team.client.create_webhook(receiver.url)
    team.run(team.agent(replay()))
    receiver.wait_for(3)
    return webhook.id


def test_a_deleted_webhook_takes_its_secret_and_its_waiting_deliveries(local_stack, local_team, receiver):
    webhook_id = with_failing_deliveries(local_team, receiver)

    local_team.client.delete_webhook(webhook_id)

    assert holding(local_stack, webhook_id) == {"gateway.audit"}
    with pytest.raises(NotFound):
        local_team.client.delete_webhook(webhook_id)


def test_webhooks_go_with_their_organisation(local_stack, local_team, receiver):
    webhook_id = with_failing_deliveries(local_team, receiver)

    with Greenroom(local_stack.url, OPERATOR_KEY) as operator:
        operator.delete_organisation(local_team.id)

    eventually(lambda: not holding(local_stack, webhook_id))
