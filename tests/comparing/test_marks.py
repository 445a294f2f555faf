import pytest

from benchmarks.scripted_model import verdicts
from greenroom import Invalid, NotFound
from tests.comparing.slips import RIGHT, WRONG, finished, slipping_agent


def test_marks_give_the_agreement_and_leave_the_verdicts_on_record(local_team):
    agent, client = slipping_agent(local_team, "a", "b", "c", "d", "riddles", slips=["d"]), local_team.client
    run = finished(local_team, agent)
    results = list(client.results(run.id))

    client.mark(run.id, 0, 0, right=False)
    for case, right in enumerate([True, True, False, True]):
        client.mark(run.id, case, 0, right=right)
    client.mark(run.id, 4, 0, right=False, should_be="met")

    [found] = client.agreement()
    # People hold 3 good and 2 bad; the judge passed 3, failed 1, and agreed on 3. Chance: (3·3 + 2·1) / 25.
    assert (found.verdicts, found.false_passes, found.false_pass_rate, found.not_assessable_rate) == (5, 1, 0.5, 0.2)
    assert (found.balanced_accuracy, found.kappa) == pytest.approx(((2 / 3 + 1 / 2) / 2, (0.6 - 0.44) / (1 - 0.44)))
    assert list(client.results(run.id)) == results
    client.remove_mark(run.id, 2, 0)
    assert [mark.case for mark in client.marks(run.id)] == [0, 1, 3, 4]
    assert [[mark.case for mark in client.marks(run.id, case=case)] for case in (0, 2, 3)] == [[0], [], [3]]


def test_a_mark_needs_a_verdict_and_must_say_what_it_should_be(local_team):
    run = finished(local_team, slipping_agent(local_team, "riddles"))
    with pytest.raises(Invalid, match="should_be"):
        local_team.client.mark(run.id, 0, 0, right=False)
    with pytest.raises(NotFound):
        local_team.client.mark(run.id, 0, 1, right=True)


def test_rejudging_calls_no_agent_and_leaves_the_first_run_as_it_was(local_team):
    agent, client, model = (
        slipping_agent(local_team, "hours", "nuts", slips=["nuts"]),
        local_team.client,
        local_team.model,
    )
    first = finished(local_team, agent)
    model.script = lambda asked: verdicts(asked) if asked.purpose == "verdicts" else None
    model.asked.clear()

    results = local_team.finish(client.rejudge(first.id, f"{model.name}:lenient").id)

    assert [(each.answer, each.outcome) for each in results] == [(RIGHT, "passed"), (WRONG, "passed")]
    assert {asked.body["model"] for asked in model.asked} == {f"{model.name}:lenient"}
    assert model.calls("agent") == []
    assert (client.run(first.id), client.test(agent, "nuts").latest_result.outcome) == (first, "failed")
