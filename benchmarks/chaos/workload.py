"""Teams that keep runs of every kind in progress, through the public API."""

import random
import secrets
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count
from typing import Any

from benchmarks.chaos.cluster import MODEL, Cluster
from benchmarks.chaos.outside import CARELESS, TRICKY
from benchmarks.chaos.waiting import PATIENCE, patiently
from greenroom import (
    AgentConfig,
    Allowances,
    Greenroom,
    Message,
    NewOrganisation,
    NewPreview,
    NewRun,
    ReplayTest,
    Result,
    SimulationTest,
)
from greenroom_common.api.budgets import Estimate

ALLOWANCE = 1_000_000
_BATCHES = count()


class Team:
    """An organisation with one agent, and what it has been told."""

    def __init__(self, cluster: Cluster, name: str, seed: int) -> None:
        self.name = name
        self.random = random.Random(f"{seed}/{name}")
        self.accepted: list[str] = []
        self.watched: dict[str, list[int]] = {}
        self.previews: list[Result] = []
        self.failures: list[str] = []
        with Greenroom(cluster.url, cluster.operator_key) as operator:
            organisation = operator.create_organisation(NewOrganisation(name=name))
        self.id, self.client = organisation.id, Greenroom(cluster.url, organisation.owner_key)
        self.client.set_allowances(Allowances(credits=ALLOWANCE, messages=ALLOWANCE))
        refund = {"name": "refund", "kind": "api", "url": f"{cluster.outside_url}/refund"}
        self.config = AgentConfig(name=name, model=MODEL, instructions="Be helpful.", tools=[refund])
        self.agent_id = self.client.create_agent(self.config).id

    def orders(self, how_many: int) -> list[str]:
        batch = next(_BATCHES)
        return [f"order-{self.name}-{batch}-{number}" for number in range(how_many)]

    def start(self, **fields: Any) -> str:
        new, key = NewRun(**fields), secrets.token_hex(8)
        self.accepted.append(patiently(lambda: self.client.start_run(self.agent_id, new, key)).id)
        return self.accepted[-1]

    def save(self, test: ReplayTest) -> str:
        key = secrets.token_hex(8)
        return patiently(lambda: self.client.create_test(self.agent_id, test, idempotency_key=key)).id

    def estimate(self) -> Estimate:
        return self.client.estimate(self.agent_id, NewRun(label="estimate", tests=[replay("an order")]))

    def finish(self, run_id: str) -> None:
        self.watched[run_id] = [event.data.sequence for event in self.client.watch(run_id)]


def replay(order: str, message: str = "Where is {}?") -> ReplayTest:
    """The judge needs a model to split this expectation."""
    asked = Message(role="customer", text=message.format(order))
    return ReplayTest(id=order, conversation=[asked], expectation=f"Finds {order} and stays polite.")


def _simulation(order: str) -> SimulationTest:
    goal = f"Learn where {order} is."
    return SimulationTest(id=order, name=order, customer="Calm.", goal=goal, criteria="Is polite.", max_turns=2)


def replays(team: Team) -> None:
    saved = [team.save(replay(order)) for order in team.orders(8)]
    team.finish(team.start(test_ids=saved, settings={"concurrency": 4}))


def simulations(team: Team) -> None:
    team.finish(team.start(label="chats", tests=[_simulation(order) for order in team.orders(6)]))


def actions(team: Team) -> None:
    tests = [replay(order, "Refund {}.") for order in team.orders(8)]
    team.finish(team.start(label="live", tests=tests, settings={"tools": {"refund": "live"}}))


def previews(team: Team) -> None:
    new, key = NewPreview(test=replay(*team.orders(1))), secrets.token_hex(8)
    team.previews.append(patiently(lambda: team.client.preview(team.agent_id, new, key)))


def baselines(team: Team) -> None:
    """The second run's agent breaks one test, which is then confirmed."""
    steady, tricky = team.orders(2)
    tests = [replay(steady), replay(tricky, f"Where is {{}}? {TRICKY}")]
    team.finish(before := team.start(label="before", tests=tests))
    careless = team.config.model_copy(update={"instructions": CARELESS})
    team.finish(team.start(label="after", tests=tests, agent=careless, baseline=before))


def stops(team: Team) -> None:
    tests = [team.random.choice((replay, _simulation))(order) for order in team.orders(10)]
    run_id = team.start(label="stopped", tests=tests, settings={"concurrency": 3})
    time.sleep(team.random.uniform(0, 4))
    at_once = team.random.random() < 0.5
    patiently(lambda: team.client.stop_run(run_id, "now" if at_once else "after_current"))
    team.finish(run_id)


Habit = Callable[[Team], None]
HABITS: tuple[Habit, ...] = (replays, simulations, actions, previews, baselines, stops)


@contextmanager
def working(cluster: Cluster, seed: int, habits: tuple[Habit, ...] = HABITS) -> Iterator[list[Team]]:
    """A team for each habit repeats it for the length of the block, and then finishes what it has begun."""
    teams, enough = [Team(cluster, habit.__name__, seed) for habit in habits], threading.Event()

    def keep_up(habit: Habit, team: Team) -> None:
        while not enough.is_set():
            try:
                habit(team)
            except Exception as error:
                team.failures.append(f"{team.name}: {error!r}")
                enough.wait(1)

    threads = [threading.Thread(target=keep_up, args=pair, daemon=True) for pair in zip(habits, teams, strict=True)]
    for thread in threads:
        thread.start()
    try:
        yield teams
    finally:
        enough.set()
    deadline = time.monotonic() + PATIENCE
    for thread, team in zip(threads, teams, strict=True):
        thread.join(max(0, deadline - time.monotonic()))
        if thread.is_alive():
            team.failures.append(f"{team.name}: still waiting {PATIENCE} s after the last fault")
