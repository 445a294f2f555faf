"""Replay cases a second, on the local stack and on Kafka, with an instant model.

Timed from the start request until every result has been read back through the client.
"""

import argparse
from functools import partial
from statistics import median

from benchmarks import harness
from greenroom import AgentConfig, Greenroom, NewPreview, NewRun, ReplayTest

ROUNDS = 3


def run_and_check(client: Greenroom, agent_id: str, tests: list[ReplayTest]) -> None:
    run = client.wait(client.start_run(agent_id, NewRun(label="bench", tests=tests)).id)
    outcomes = [(result.outcome, len(result.requirements)) for result in client.results(run.id)]
    if outcomes != [("failed" if n % 10 == 9 else "passed", 3) for n in range(len(tests))]:
        raise SystemExit(f"The run did not do the work: {run.counts}")


def measure(name: str, client: Greenroom, cases: int) -> None:
    agent = client.create_agent(AgentConfig(name="bench", model="scripted", instructions="Answer for a bakery."))
    run_and_check(client, agent.id, harness.replay_tests(50, "warm-up"))
    first, later = [], []
    for salt in range(ROUNDS):
        run = partial(run_and_check, client, agent.id, harness.replay_tests(cases, str(salt)))
        first.append(harness.timed(run))
        later.append(harness.timed(run))
    preview = NewPreview(test=harness.replay_tests(1, "preview")[0])
    preview_seconds = harness.timed(lambda: client.preview(agent.id, preview), times=21)
    print(
        f"{name}: {cases / median(first):.0f} cases/s on a suite's first run, {cases / median(later):.0f} on later "
        f"ones; one preview {preview_seconds * 1000:.0f} ms"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=2000)
    parser.add_argument("--stack", choices=["local", "kafka"], action="append")
    arguments = parser.parse_args()
    for name in arguments.stack or ["local", "kafka"]:
        with (
            harness.scratch() as folder,
            harness.scripted_model(folder) as model_url,
            harness.served_stack(harness.environment(folder, model_url), kafka=name == "kafka") as client,
        ):
            measure(name, client, arguments.cases)


if __name__ == "__main__":
    main()
