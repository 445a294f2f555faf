"""How well forecasts choose their topics, and how fast they are at scale.

    python -m benchmarks.forecast PATH [--embeddings-url URL --embedding-model NAME]
    python -m benchmarks.forecast PATH --stored 100000 [--kafka]

PATH is a JSON Lines file, or a folder of them, of conversations with an `intent` and `messages`.

The backtest gives the intents a popularity of 1/rank in shuffled order and draws conversations. Its score is the
popularity of the intents of the ten drafts' first sources, over that of the ten most popular intents.
"""

import argparse
import asyncio
import json
import random
import time
from array import array
from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from datetime import timedelta
from itertools import cycle, islice
from pathlib import Path
from statistics import mean, stdev
from typing import Any

import psutil

from benchmarks.harness import environment, scratch, scripted_model, served_stack, timed
from greenroom import AgentConfig, Greenroom, RealConversation
from greenroom_common import clock
from greenroom_common.messages.forecasts import Asked, Traffic
from greenroom_common.models.client import ModelClient
from greenroom_common.settings import ModelEndpoint, Settings
from greenroom_forecaster.domain.planning import MOST_DRAFTS, plan_for
from greenroom_forecaster.domain.questions import questions_in

Row = dict[str, Any]

DRAWN = 500


class Embedder:
    """Asks for each text once, however many seeds draw it."""

    def __init__(self, url: str, model: str) -> None:
        self._settings, self._model = Settings(models={model: ModelEndpoint(base_url=url)}), model
        self._known: dict[str, bytes] = {}

    def packed(self, texts: Sequence[str]) -> bytes:
        if new := [text for text in texts if text not in self._known]:
            vectors = asyncio.run(self._embed(new))
            self._known |= {text: array("f", vector).tobytes() for text, vector in zip(new, vectors, strict=True)}
        return b"".join(self._known[text] for text in texts)

    async def _embed(self, texts: Sequence[str]) -> list[list[float]]:
        models = ModelClient(self._settings)
        try:
            return (await models.embed(self._model, texts, 600))[0]
        finally:
            await models.close()


def score(rows: Sequence[Row], seed: int, embedder: Embedder | None) -> float:
    chance, now = random.Random(seed), clock.now()
    by_intent: defaultdict[str, list[Row]] = defaultdict(list)
    for row in rows:
        by_intent[row["intent"]].append(row)
    intents = chance.sample(sorted(by_intent), len(by_intent))
    popularity = {intent: 1 / rank for rank, intent in enumerate(intents, 1)}
    # A conversation is drawn twice only once its intent has run out of others.
    decks = {intent: cycle(chance.sample(own, len(own))) for intent, own in by_intent.items()}
    drawn = chance.choices(intents, list(popularity.values()), k=DRAWN)
    asked = [
        Asked(
            id=str(number),
            time=now - timedelta(days=30 * chance.random()),
            messages=[each["text"] for each in next(decks[intent])["messages"] if each["role"] == "customer"],
            thumbs_down=False,
        )
        for number, intent in enumerate(drawn)
    ]
    traffic = Traffic(asked=asked, tested=[], instructions="", tags=[])
    questions = questions_in(traffic)
    plan = plan_for(traffic, questions, embedder.packed(questions.texts) if embedder else None)
    found = {drawn[int(topic.sources[0])] for topic in plan.chosen}
    return sum(popularity[intent] for intent in found) / sum(islice(popularity.values(), MOST_DRAFTS))


def conversations(rows: Sequence[Row], count: int) -> Iterator[RealConversation]:
    chance, now = random.Random(0), clock.now()
    answer = {"role": "agent", "text": "Thank you for your message. Here is what you can do."}
    for number, row in enumerate(chance.choices(rows, k=count)):
        at = now - timedelta(days=29 * chance.random())
        yield RealConversation(id=f"c{number}", time=at, messages=[*row["messages"], answer])


def at_scale(rows: Sequence[Row], count: int, *, kafka: bool) -> None:
    with (
        scratch() as folder,
        scripted_model(folder) as model_url,
        served_stack(environment(folder, model_url), kafka=kafka) as client,
    ):
        agent = client.create_agent(AgentConfig(name="Benchmark", model="scripted", instructions="Be helpful."))
        made = list(conversations(rows, count))
        took = timed(lambda: client.add_conversations(agent.id, made))
        print(f"intake of {count:,} conversations: {took:.1f} s, {count / took:,.0f} a second")
        for which in ("first", "second"):
            _time_a_forecast(client, agent.id, which, "forecaster" if kafka else "serve")


def _time_a_forecast(client: Greenroom, agent_id: str, which: str, command: str) -> None:
    named = [each for each in psutil.Process().children(recursive=True) if command in each.cmdline()]
    process = max(named, key=lambda each: each.memory_info().rss)  # and not the small one that watches over it
    peak, started = 0, time.perf_counter()
    with ThreadPoolExecutor(1) as thread:
        making = thread.submit(lambda: client.wait_for_forecast(agent_id, client.start_forecast(agent_id).id))
        while wait([making], timeout=0.02).not_done:
            peak = max(peak, process.memory_info().rss)
    forecast, took = making.result(), time.perf_counter() - started
    print(f"{which} forecast: {took:.1f} s, {len(forecast.drafts)} drafts, peak of `{command}` {peak / 1e6:.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("path", type=Path, metavar="PATH")
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--embeddings-url", metavar="URL", help="an OpenAI-compatible endpoint, up to /v1")
    parser.add_argument("--embedding-model", default="all-minilm", metavar="NAME")
    parser.add_argument("--stored", type=int, metavar="N", help="time the intake of N conversations, and a forecast")
    parser.add_argument("--kafka", action="store_true", help="with --stored: a process for each service")
    arguments = parser.parse_args()
    files = sorted(arguments.path.glob("*.jsonl")) if arguments.path.is_dir() else [arguments.path]
    rows = [json.loads(line) for file in files for line in file.read_bytes().splitlines() if line.strip()]
    if arguments.stored and rows:
        at_scale(rows, arguments.stored, kafka=arguments.kafka)
        return
    if not (labelled := [row for row in rows if row.get("intent")]):
        parser.error(f"{arguments.path} has no conversations with an intent")
    embedder = Embedder(arguments.embeddings_url, arguments.embedding_model) if arguments.embeddings_url else None
    scores = [score(labelled, seed, embedder) for seed in range(arguments.seeds)]
    error = f" ± {stdev(scores) / len(scores) ** 0.5:.3f} (standard error)" if len(scores) > 1 else ""
    print(f"{mean(scores):.3f}{error} over {len(scores)} seeds, from {min(scores):.2f} to {max(scores):.2f}")


if __name__ == "__main__":
    main()
