import asyncio
import json
import re
import runpy
import subprocess
import sys
from decimal import Decimal
from pathlib import Path

from benchmarks.scripted_model import verdicts
from greenroom_common.bus.kafka import KafkaBus
from greenroom_common.bus.topics import RUN_EVENTS
from tests.support import replay

CONSUMER = Path(__file__).parents[2] / "examples" / "consumer" / "by_agent.py"


async def publish(settings, events):
    bus = KafkaBus(settings)
    await bus.start()
    await bus.publish([RUN_EVENTS.record(each) for each in events])
    await bus.close()


def test_the_example_imports_none_of_our_code():
    assert not re.search(r"^\s*(from|import) (greenroom|tests|benchmarks)", CONSUMER.read_text(), re.MULTILINE)


def test_the_example_counts_replayed_events_that_fill_a_gap(local_team):
    run = local_team.start(local_team.agent(replay(), replay("And on Sunday?")))
    events = [event.model_dump(mode="json") for event in local_team.client.watch(run)]
    totals = runpy.run_path(CONSUMER)["Totals"]()

    for event in events[2:] + events:
        totals.add(event)

    assert [line["cases"] for line in totals.lines()] == [2]


def test_the_example_computes_pass_rate_and_spend_by_agent_and_drops_repeats(kafka_stack, models):
    model, settings = models.new(priced=True), kafka_stack.settings
    model.script = lambda asked: (
        verdicts(asked, "not_met") if asked.purpose == "verdicts" and "Sunday" in asked.last else None
    )
    with kafka_stack.team(model) as team:
        mixed, good = team.agent(replay(), replay("And on Sunday?")), team.agent(replay())
        runs = [team.client.wait(team.start(agent)) for agent in (mixed, good)]
        events = [event for run in runs for event in team.client.watch(run.id)]
        charged = team.client.usage().lines
    asyncio.run(publish(settings, events * 2))

    command = [sys.executable, CONSUMER, *settings.kafka_servers, "--topic", f"{settings.namespace}.run-events"]
    printed = subprocess.run(command, stdout=subprocess.PIPE, check=True, timeout=120).stdout

    lines = {line["agent_id"]: line for line in map(json.loads, printed.splitlines())}
    assert [(lines[agent]["cases"], lines[agent]["pass_rate"]) for agent in (mixed, good)] == [(2, 0.5), (1, 1)]
    for agent in mixed, good:
        assert Decimal(lines[agent]["spend"]) == sum(each.usage.cost for each in charged if each.agent_id == agent) > 0
