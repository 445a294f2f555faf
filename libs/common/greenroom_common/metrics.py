"""What is measured. Nothing is recorded until a process serves its metrics. docs/observability.md lists them.

No label takes its values from a tenant, so the number of series does not grow with use.
"""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import get_args

from opentelemetry.metrics import Observation, get_meter

from greenroom_common.api.budgets import Spending
from greenroom_common.api.outcomes import Outcome, Usage
from greenroom_common.bus.topics import TOPICS

log = logging.getLogger(__name__)

SAMPLE_SECONDS = 3
OTHER_MODEL = "other"

_meter = get_meter("greenroom")

CASES = _meter.create_counter("greenroom.cases", description="Finished cases, by outcome.")
RUNS = _meter.create_counter("greenroom.runs", description="Finished runs, by how they ended.")
JOB_FAILURES = _meter.create_counter("greenroom.job.failures", description="Attempts that crashed or lost their lease.")
DEAD_LETTERS = _meter.create_counter("greenroom.dead_letters", description="Records set aside, by their topic.")
TOKENS = _meter.create_counter("greenroom.tokens", description="Tokens read and written by models.")
SPEND = _meter.create_counter("greenroom.spend", description="The cost of calls, at GREENROOM_PRICES.")
MODEL_SECONDS = _meter.create_histogram(
    "gen_ai.client.operation.duration",
    "s",
    "Model calls, with their retries and waits.",
    explicit_bucket_boundaries_advisory=[0.01 * 2**step for step in range(15)],
)

type Reading = tuple[float, Mapping[str, str]]


class Level:
    """A gauge that is read when somebody collects, and never while work is being done."""

    def __init__(self, name: str, description: str) -> None:
        self._sources: list[Callable[[], Awaitable[list[Reading]]]] = []
        self._seen: list[Observation] = []
        self._name = name
        _meter.create_observable_gauge(name, [lambda _: self._seen], description=description)

    @contextmanager
    def read_from(self, source: Callable[[], Awaitable[list[Reading]]]) -> Iterator[None]:
        self._sources.append(source)
        try:
            yield
        finally:
            self._sources.remove(source)

    async def sample(self) -> None:
        """A level that cannot be read is left out: an old value would mislead an autoscaler."""
        try:
            async with asyncio.timeout(SAMPLE_SECONDS):
                readings = [reading for source in list(self._sources) for reading in await source()]
        except Exception as error:
            log.warning("%s could not be read: %s", self._name, type(error).__name__)
            readings = []
        self._seen = [Observation(value, labels) for value, labels in readings]


JOBS_WAITING = Level("greenroom.jobs.waiting", "Jobs that no replica holds. Every replica reports the same total.")
JOBS_RUNNING = Level("greenroom.jobs.running", "Jobs that this replica holds.")
CONSUMER_LAG = Level("greenroom.consumer.lag", "Records that a group has yet to take. Every replica reports the total.")
DEAD_LETTERS_HELD = Level("greenroom.dead_letters.held", "Dead letters that are neither retried nor expired.")
REACHABLE = Level("greenroom.dependency.reachable", "Whether MongoDB or Kafka answered the last check.")
LEVELS = (JOBS_WAITING, JOBS_RUNNING, CONSUMER_LAG, DEAD_LETTERS_HELD, REACHABLE)


def count_usage(purpose: Spending, usage: Usage) -> None:
    if usage.input_tokens or usage.output_tokens:
        TOKENS.add(usage.input_tokens, {"purpose": purpose, "direction": "input"})
        TOKENS.add(usage.output_tokens, {"purpose": purpose, "direction": "output"})
    if usage.cost:
        SPEND.add(float(usage.cost), {"purpose": purpose})


def start_at_zero() -> None:
    """Prometheus sees no increase in a series that begins at one, and so would miss a first dead letter."""
    for outcome in get_args(Outcome):
        CASES.add(0, {"outcome": outcome})
    for topic in TOPICS:
        DEAD_LETTERS.add(0, {"topic": topic.name})
    for purpose in get_args(Spending):
        SPEND.add(0, {"purpose": purpose})
    for cause in ("crashed", "lease_lost"):
        JOB_FAILURES.add(0, {"cause": cause})
    for ending in ("completed", "stalled"):
        RUNS.add(0, {"ending": ending})
