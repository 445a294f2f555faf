"""Times a running stack through the Python client, from the first request until every result has been read."""

import secrets
import time
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from benchmarks import harness
from benchmarks.speed.metering import stack_cost
from benchmarks.speed.samples import Cost, Sample
from benchmarks.speed.tallying import Model
from benchmarks.speed.work import AGENT, Outcomes, Work
from benchmarks.speed.workloads import ORGANISATIONS, Workload
from greenroom import Greenroom, NewOrganisation, NewPreview, NewRun, RequestedSettings, Result
from greenroom_cli.stack.home import Home

RUNS = ("first run", "later run")
WARM_UP_TESTS = 200


def time_a_stack(workloads: Sequence[Workload], model: Model, *, kafka: bool) -> Iterator[Sample]:
    """The stack is new, and is stopped afterwards, so that it never idles on the cores while a peer is timed."""
    with _started(model, kafka) as stack:
        stack.warm_up(min(WARM_UP_TESTS, max(workload.work.size for workload in workloads)))
        for workload in workloads:
            yield from {"run": stack.runs, "preview": stack.previews, "crowd": stack.crowd}[workload.action](workload)


@dataclass(frozen=True)
class _Stack:
    client: Greenroom
    agent_id: str
    url: str
    pid: int
    operator_key: str
    model: Model

    def warm_up(self, size: int) -> None:
        self.model.begin()
        tests = Work("replay", size).tests("warm-up")
        self.client.wait(self.client.start_run(self.agent_id, NewRun(label="warm-up", tests=tests)).id)

    def runs(self, workload: Workload) -> Iterator[Sample]:
        new = NewRun(label=workload.name, tests=workload.work.tests(workload.name))
        for which in RUNS:
            self.model.begin(workload.work.latency_ms)
            with stack_cost(self.pid) as cost:
                run = self.client.wait(self.client.start_run(self.agent_id, new).id)
                outcomes = _outcomes(self.client.results(run.id))
            sample = self._checked(workload, which, cost, outcomes)
            sample.seconds_of_the_calls = workload.work.seconds_of_the_calls(run.settings.concurrency)
            yield sample

    def previews(self, workload: Workload) -> Iterator[Sample]:
        """One after another. The time is their median, and the CPU their mean."""
        previews = [NewPreview(test=test) for test in workload.work.tests(workload.name)]
        for which in RUNS:
            self.model.begin()
            took, results = [], []
            with stack_cost(self.pid) as cost:
                for preview in previews:
                    started = time.perf_counter()
                    results.append(self.client.preview(self.agent_id, preview))
                    took.append(time.perf_counter() - started)
            cost.seconds = median(took)
            for use in (cost, *cost.processes.values()):
                use.cpu_seconds /= len(previews)
            yield self._checked(workload, which, cost, _outcomes(results))

    def crowd(self, workload: Workload) -> Iterator[Sample]:
        """Each organisation starts its share of the tests, all side by side."""
        tests = workload.work.tests(workload.name)
        shares = [share for number in range(ORGANISATIONS) if (share := tests[number::ORGANISATIONS])]
        news = [NewRun(label="crowd", tests=each, settings=RequestedSettings(concurrency=len(each))) for each in shares]
        with self._organisations(len(shares)) as clients, ThreadPoolExecutor(len(shares)) as pool:
            agent_ids = [client.create_agent(AGENT).id for client in clients]
            self.model.begin(workload.work.latency_ms, hold_until_open=len(tests))
            with stack_cost(self.pid) as cost:
                runs = list(pool.map(Greenroom.start_run, clients, agent_ids, news))
                outcomes = _outcomes(
                    result
                    for client, run in zip(clients, runs, strict=True)
                    for result in client.results(client.wait(run.id).id)
                )
        yield self._checked(workload, RUNS[0], cost, outcomes)

    @contextmanager
    def _organisations(self, count: int) -> Iterator[list[Greenroom]]:
        with Greenroom(self.url, self.operator_key) as operator, ExitStack() as clients:
            created = [operator.create_organisation(NewOrganisation(name=f"Team {n}")) for n in range(count)]
            yield [clients.enter_context(Greenroom(self.url, each.owner_key)) for each in created]

    def _checked(self, workload: Workload, which: str, cost: Cost, outcomes: Outcomes) -> Sample:
        tally = self.model.tally()
        workload.work.check("Greenroom", outcomes, tally.calls)
        return Sample(workload=workload.name, tool="Greenroom", run=which, cost=cost, tally=tally)


@contextmanager
def _started(model: Model, kafka: bool) -> Iterator[_Stack]:
    operator_key = secrets.token_urlsafe(32)
    with harness.scratch() as folder:
        variables = {**harness.environment(folder, model.url), "GREENROOM_OPERATOR_KEY": operator_key}
        with harness.served_stack(variables, kafka=kafka) as client:
            served = Home(Path(variables["GREENROOM_DATA_DIR"])).announced()
            assert served is not None
            yield _Stack(client, client.create_agent(AGENT).id, served.url, served.pid, operator_key, model)


def _outcomes(results: Iterable[Result]) -> Outcomes:
    return [(result.test_id, result.outcome) for result in results]
