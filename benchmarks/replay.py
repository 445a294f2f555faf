"""Runs the harness's replay tests, and checks their outcomes."""

from benchmarks.harness import should_fail
from greenroom import Greenroom, NewRun, ReplayTest


def run_and_check(client: Greenroom, agent_id: str, tests: list[ReplayTest]) -> None:
    run = client.wait(client.start_run(agent_id, NewRun(label="bench", tests=tests)).id)
    outcomes = [(result.outcome, len(result.requirements)) for result in client.results(run.id)]
    if outcomes != [("failed" if should_fail(n) else "passed", 3) for n in range(len(tests))]:
        raise SystemExit(f"The run did not do the work: {run.counts}")
