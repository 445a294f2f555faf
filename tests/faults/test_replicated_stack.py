from concurrent.futures import ThreadPoolExecutor

import pytest

from benchmarks.chaos.checks import broken
from benchmarks.chaos.evidence import gather
from benchmarks.chaos.faults import sigterm
from benchmarks.chaos.repeats import repeats
from benchmarks.chaos.schedule import SHARES, inject
from benchmarks.chaos.workload import Team, actions, previews, replay, replays, simulations, working

HOLDERS_OF_WORK = ("orchestrator", "executor", "judge")


@pytest.mark.long
def test_a_rolling_restart_repeats_no_call_and_interrupts_no_case(cluster):
    def roll(service):
        return [sigterm(cluster, replica) for replica in cluster.replicas[service]]

    with working(cluster, 1, (replays, simulations, actions, previews)) as teams, ThreadPoolExecutor() as pool:
        restarts = [restart for rolled in pool.map(roll, ("gateway", *HOLDERS_OF_WORK)) for restart in rolled]
    evidence = gather(cluster, teams, restarts)

    assert {result.outcome for result in evidence.results} == {"passed"}
    assert repeats(evidence) == []
    assert broken(evidence) == {}


@pytest.mark.long
def test_while_kafka_is_down_reads_and_edits_go_on_and_an_accepted_run_waits(cluster):
    team = Team(cluster, "outage", 1)
    client, (first, second) = team.client, team.orders(2)
    team.finish(earlier := team.start(test_ids=[team.save(replay(first))]))

    with cluster.kafka.crashed():
        team.save(replay(second))
        waiting = team.start()

        assert {test.id for test in client.tests(team.agent_id)} == {first, second}
        assert [result.outcome for result in client.results(earlier)] == ["passed"]
        assert (client.run(waiting).status, client.run(waiting).counts.total) == ("running", 0)

    assert client.wait(waiting).counts.passed == 2


def test_every_guarantee_holds_after_faults_of_every_kind(cluster):
    kinds = ["write_timeout", "kill", "kill", *SHARES]

    with working(cluster, 1) as teams:
        faults = inject(cluster, kinds, 1, seconds_apart=0.7, services=HOLDERS_OF_WORK)

    assert broken(gather(cluster, teams, faults)) == {}
