#!/usr/bin/env python3
"""Pass rate and spend by agent, from Greenroom's run-events topic. It needs only `pip install aiokafka`.

    python by_agent.py localhost:9092

It reads all that the topic holds now, and prints a line of JSON for each agent.
"""

import argparse
import asyncio
import json
from collections import Counter, defaultdict
from decimal import Decimal

from aiokafka import AIOKafkaConsumer


class Totals:
    def __init__(self):
        self.outcomes = defaultdict(Counter)
        self.spend = defaultdict(Decimal)
        self._latest = Counter()

    def add(self, event):
        if event["type"] != "greenroom.case.finished.v1":
            return
        case = event["data"]
        # A run's events share a partition and come in order, but a repeat may rewind.
        if case["sequence"] <= self._latest[case["run_id"]]:
            return
        self._latest[case["run_id"]] = case["sequence"]
        agent = case["organisation_id"], case["agent_id"]
        self.spend[agent] += sum(Decimal(case[f"{part}_usage"]["cost"]) for part in ("agent", "customer", "judge"))
        # Confirmations cost money too, but they repeat only the tests that flipped and would skew the rate.
        if case["purpose"] == "run":
            self.outcomes[agent][case["outcome"]] += 1

    def lines(self):
        for agent, spend in sorted(self.spend.items()):
            passed, failed = self.outcomes[agent]["passed"], self.outcomes[agent]["failed"]
            yield {
                "organisation_id": agent[0],
                "agent_id": agent[1],
                "cases": self.outcomes[agent].total(),
                "pass_rate": passed / (passed + failed) if passed + failed else None,
                "spend": f"{spend:f}",
            }


async def events(servers, topic):
    async with AIOKafkaConsumer(topic, bootstrap_servers=servers, auto_offset_reset="earliest") as consumer:
        if not consumer.assignment():
            raise SystemExit(f"There is no topic {topic}.")
        for partition, end in (await consumer.end_offsets(list(consumer.assignment()))).items():
            while await consumer.position(partition) < end:
                yield json.loads((await consumer.getone(partition)).value)


async def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("servers", help="Kafka's bootstrap servers, separated by commas")
    parser.add_argument("--topic", default="greenroom.run-events")
    arguments, totals = parser.parse_args(), Totals()
    async for event in events(arguments.servers.split(","), arguments.topic):
        totals.add(event)
    for line in totals.lines():
        print(json.dumps(line))


if __name__ == "__main__":
    asyncio.run(main())
