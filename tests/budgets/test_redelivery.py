import asyncio

from aiokafka import AIOKafkaProducer

from greenroom import Allowances
from tests.end_to_end.test_separation import kafka_records
from tests.sandbox.acting import simulation
from tests.support import replay


def publish_again(stack, run):
    recorded = kafka_records(stack)
    topics = ("executor-commands", "judge-commands", "case-replies")
    records = [record for topic in topics for record in recorded[topic] if run.encode() in record.value]

    async def send():
        async with AIOKafkaProducer(bootstrap_servers=stack.settings.kafka_servers) as producer:
            for each in records:
                await producer.send(each.topic, each.value, each.key, each.partition, headers=list(each.headers))

    assert records
    asyncio.run(send())


def test_after_a_crash_and_redeliveries_the_ledger_equals_the_results(kafka_stack, model):
    gate = model.hold(when=lambda asked: len(asked.body["messages"]) > 2)
    with kafka_stack.team(model) as team:
        team.client.set_allowances(Allowances(credits=100, messages=100))
        agent = team.agent(replay(), simulation(max_turns=2))
        run = team.start(agent, settings={"repeats": 4})
        gate.wait_for(4)
        kafka_stack.processes.children["executor"].kill()
        publish_again(kafka_stack, run)
        gate.open()
        kafka_stack.processes.start("executor")
        results = team.finish(run)
        publish_again(kafka_stack, run)
        results += team.run(agent, settings={"repeats": 4})  # its commands queue behind the repeated ones
        usage, left = team.client.usage(), team.client.estimate(agent)

    costs = [(each.kind, (each.agent_usage + each.customer_usage + each.judge_usage).cost) for each in results]
    assert {each.outcome for each in results} == {"passed"}
    assert usage.cost == sum(cost for _, cost in costs) > 0
    assert 100 - left.credits_left == usage.credits_used == sum(cost for kind, cost in costs if kind == "replay")
    assert 100 - left.messages_left == usage.messages_used == 16
