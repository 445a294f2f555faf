"""Reading and comparing two runs of distinct tests. Every tenth test fails in both, and every hundredth flips."""

from collections.abc import Iterator

from benchmarks.harness import replay_tests
from benchmarks.scale.measuring import Reading
from benchmarks.scale.model import SLIP
from benchmarks.scale.stage import Stage


def two_runs(stage: Stage, count: int) -> Iterator[Reading]:
    name, client, flips = f"{count} tests", stage.client, count // 100 - 1
    agent = stage.agent(name, replay_tests(count, "compared"))
    before = stage.run(agent).id
    after = stage.run(stage.agent(name, [], instructions=SLIP)).id
    run = f"/runs/{after}"

    def compares() -> bool:
        comparison = client.compare(after, before)
        return (len(comparison.tests), len(comparison.unconfirmed)) == (count, flips)

    def compares_what_moved() -> bool:
        return len(stage.api("GET", f"{run}/comparison", baseline=before, only_moved=True)["unconfirmed"]) == flips

    yield stage.time("50 results", "API", lambda: len(stage.api("GET", f"{run}/results")["items"]) == 50)
    yield stage.time("all results", "client", lambda: len(list(client.results(after))) == count, 1)
    yield stage.time_page("the run", run, "-49?")
    yield stage.time_page("a result", f"{run}/results/{count - 1}", f"-{count - 1}?")
    yield stage.time("compare all", "client", compares, 3)
    yield stage.time("compare what moved", "API", compares_what_moved, 3)
    yield stage.time("compare", "command line", lambda: "-100?" in stage.command("compare", before, after), 1)
    yield stage.time_page("compare", f"{run}/compare?baseline={before}", "-100?", 1)
