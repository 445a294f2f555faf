#!/usr/bin/env python3
"""Pass rate and spend by agent, from Greenroom's run-events topic. It needs only `pip install aiokafka`.

    python by_agent.py localhost:9092

It reads all that the topic holds now, and prints a line of JSON for each agent.
For TLS and SCRAM, give --username and --ca-file, and set KAFKA_PASSWORD.
"""

import argparse
import asyncio
import json
import os
import ssl
from collections import Counter, defaultdict
from decimal import Decimal

from aiokafka import AIOKafkaConsumer


class Totals:
    def __init__(self):
        self.outcomes = defaultdict(Counter)
        self.spend = defaultdict(Decimal)
        self._seen = set()

    def add(self, event):
        if event["type"] != "greenroom.case.finished.v1":
            return
        case = event["data"]
        # A repeat has its first id. Order says nothing, since a replay may fill a gap.
        if event["id"] in self._seen:
            return
        self._seen.add(event["id"])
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


def credentials(username, ca_file):
    return {
        "security_protocol": "SASL_SSL",
        "ssl_context": ssl.create_default_context(cafile=ca_file),
        "sasl_mechanism": "SCRAM-SHA-512",
        "sasl_plain_username": username,
        "sasl_plain_password": os.environ["KAFKA_PASSWORD"],
    }


async def events(servers, topic, access):
    async with AIOKafkaConsumer(topic, bootstrap_servers=servers, auto_offset_reset="earliest", **access) as consumer:
        if not consumer.assignment():
            raise SystemExit(f"There is no topic {topic}.")
        for partition, end in (await consumer.end_offsets(list(consumer.assignment()))).items():
            while await consumer.position(partition) < end:
                yield json.loads((await consumer.getone(partition)).value)


async def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("servers", help="Kafka's bootstrap servers, separated by commas")
    parser.add_argument("--topic", default="greenroom.run-events")
    parser.add_argument("--username")
    parser.add_argument("--ca-file")
    arguments, totals = parser.parse_args(), Totals()
    access = credentials(arguments.username, arguments.ca_file) if arguments.username else {}
    async for event in events(arguments.servers.split(","), arguments.topic, access):
        totals.add(event)
    for line in totals.lines():
        print(json.dumps(line))


if __name__ == "__main__":
    asyncio.run(main())
