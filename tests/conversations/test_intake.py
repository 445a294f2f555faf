import asyncio
import json
from datetime import UTC, datetime

import pytest
from aiokafka import AIOKafkaConsumer, AIOKafkaProducer

from greenroom import NotFound
from tests.conversations.traffic import agent, agent_with, conversation, customer, texts
from tests.support import PATIENCE, eventually


def test_a_conversation_keeps_its_branches_thumbs_and_attachments(local_team):
    agent_id = agent_with(
        local_team,
        customer(attachments=[{"name": "cake.png"}]),
        agent("No.", thumb="down"),
        agent("Yes.", id="again", parent="0", thumb="up"),
        customer("And Sunday?", parent=""),
    )

    stored = local_team.client.conversation(agent_id, "c1")

    assert [(each.id, each.parent) for each in stored.messages] == [("0", ""), ("1", "0"), ("again", "0"), ("3", "")]
    assert (stored.opening, stored.thumbs_up, stored.thumbs_down) == ("Open on Saturday?", 1, 1)
    assert stored.messages[0].attachments[0].name == "cake.png"


def test_sending_again_replaces_a_conversation_and_keeps_its_time(local_team):
    agent_id = agent_with(local_team, customer(), agent(thumb="down"))
    first = local_team.client.conversation(agent_id, "c1")

    local_team.client.add_conversations(agent_id, [conversation(), conversation(customer(), agent(), customer("Ta"))])

    [listed] = local_team.client.conversations(agent_id)
    assert (listed.time, listed.thumbs_down) == (first.time, 0)
    assert texts(local_team.client.conversation(agent_id, "c1").messages)[-1] == "Ta"


def test_the_list_is_newest_first_and_can_show_one_channel(local_team):
    agent_id = local_team.agent()
    call = conversation(id="call #1?", channel="phone", time="2026-03-01T12:00:00+02:00")
    local_team.client.add_conversations(agent_id, [call, conversation(time="2026-03-01T11:00:00")])

    assert [each.id for each in local_team.client.conversations(agent_id)] == ["c1", call.id]
    assert [each.id for each in local_team.client.conversations(agent_id, "phone")] == [call.id]
    assert local_team.client.conversation(agent_id, call.id).time == datetime(2026, 3, 1, 10, tzinfo=UTC)


def test_the_client_sends_more_than_one_batch_holds(local_team):
    agent_id, ids = local_team.agent(), [f"c{n}" for n in range(2001)]

    assert local_team.client.add_conversations(agent_id, (conversation(id=each) for each in ids)) == len(ids)
    assert sorted(each.id for each in local_team.client.conversations(agent_id)) == sorted(ids)


@pytest.mark.parametrize(
    ("messages", "field"),
    [([customer(parent="1"), agent()], "messages[0].parent"), ([customer(), agent(id="0")], "messages[1].id")],
)
def test_a_batch_with_a_broken_tree_stores_nothing_and_names_the_message(local_team, messages, field):
    agent_id = local_team.agent()
    batch = [{"id": "good", "messages": [customer()]}, {"id": "bad", "messages": messages}]

    reply = local_team.http.post(f"/agents/{agent_id}/conversations", json={"conversations": batch})

    assert (reply.status_code, reply.json()["errors"][0]["field"]) == (422, f"conversations[1].{field}")
    assert list(local_team.client.conversations(agent_id)) == []


def test_another_organisation_can_neither_add_nor_read_conversations(local_stack, local_team, model):
    agent_id = agent_with(local_team)
    with local_stack.team(model) as other:
        with pytest.raises(NotFound):
            other.client.add_conversations(agent_id, [conversation()])
        with pytest.raises(NotFound):
            other.client.conversation(agent_id, "c1")


async def produce(url, topic, values):
    async with AIOKafkaProducer(bootstrap_servers=url) as producer:
        for value in values:
            await producer.send_and_wait(topic, value, key=b"c1")


async def dead_letters(url, topic, count):
    async with (
        asyncio.timeout(PATIENCE),
        AIOKafkaConsumer(topic, bootstrap_servers=url, auto_offset_reset="earliest") as consumer,
    ):
        found = []
        while len(found) < count:
            if (letter := await consumer.getone()).key == b"c1":
                found.append(letter)
        return found


def test_on_the_topic_a_bad_record_blocks_nothing_and_leaves_no_text_behind(kafka_stack, kafka_url, model):
    prefix = f"{kafka_stack.settings.namespace}."
    with kafka_stack.team(model) as team:
        agent_id = team.agent()

        def record(*messages, to=agent_id):
            given = {"organisation_id": team.id, "agent_id": to, "conversation": {"id": "c1", "messages": messages}}
            return json.dumps(given).encode()

        bad = [b"\xff Ada Private", record({"role": "Ada Private"}), record(customer("Ada Private"), to="missing")]
        good = [record(customer()), record(customer(), agent(thumb="up"))]
        asyncio.run(produce(kafka_url, f"{prefix}conversation-intake", bad + good))

        eventually(lambda: [each.thumbs_up for each in team.client.conversations(agent_id)] == [1])
        letters = asyncio.run(dead_letters(kafka_url, f"{prefix}dead-letters", len(bad)))

    causes = [dict(letter.headers)["greenroom-cause"].partition(b":")[0] for letter in letters]
    assert causes == [b"ValidationError", b"ValidationError", b"NotFound"]
    assert "Private" not in repr(letters)
