import pytest

from benchmarks.speed.figures import figures_of
from benchmarks.speed.samples import Cost, Sample, Tally, Use
from benchmarks.speed.workloads import WORKLOADS
from greenroom_cli.stack.services import SERVICES

NAMED = {workload.name: workload for workload in WORKLOADS}


def timings(workload, tool, run, *seconds, **more):
    return [Sample(workload=workload, tool=tool, run=run, cost=Cost(seconds=each), **more) for each in seconds]


def test_each_kind_of_run_has_its_own_median_and_is_held_against_the_fastest_peer():
    samples = [
        *timings("replays", "promptfoo", "command", 18, 18, 1),
        *timings("replays", "DeepEval", "command", 12, 11, 40),
        *timings("replays", "Greenroom", "first run", 8, 30, 7),
        *timings("replays", "Greenroom", "later run", 6, 6, 6),
        *timings("few-replays", "DeepEval", "command", 1, 1, 1),
    ]

    first, later, *peers = figures_of(NAMED["replays"], samples)

    assert (first.seconds, first.standing.status, first.standing.found) == (8, "missed", "1.50x DeepEval (12.00 s)")
    assert (later.seconds, later.standing.status) == (6, "met")
    assert [(peer.tool, peer.seconds) for peer in peers] == [("promptfoo", 18), ("DeepEval", 12)]


@pytest.mark.parametrize(
    ("workload", "seconds", "status"),
    [
        ("replays", 0.1, "not compared"),
        ("slow-replays", 2.8, "met"),
        ("slow-replays", 2.9, "missed"),
        ("preview", 0.049, "met"),
        ("preview", 0.05, "missed"),
    ],
)
def test_targets_without_a_peer(workload, seconds, status):
    samples = timings(workload, "Greenroom", "first run", seconds, seconds_of_the_calls=2.5)

    assert [figure.standing.status for figure in figures_of(NAMED[workload], samples)] == [status]


@pytest.mark.parametrize(
    ("open_calls", "executor", "status"), [(2000, 400, "met"), (1999, 100, "missed"), (2000, 401, "missed")]
)
def test_the_worst_round_decides_whether_the_cases_were_held(open_calls, executor, status):
    def one_round(most_open, **megabytes):
        sizes = dict.fromkeys(SERVICES, 100) | {"Kafka": 900} | megabytes
        cost = Cost(processes={name: Use(peak_megabytes=size) for name, size in sizes.items()})
        return Sample(workload="in-flight", tool="Greenroom", run="first", cost=cost, tally=Tally(most_open=most_open))

    [figure] = figures_of(
        NAMED["in-flight"], [one_round(2000), one_round(open_calls, executor=executor), one_round(2000)]
    )

    assert figure.standing.status == status
