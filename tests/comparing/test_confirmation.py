from collections import Counter

import pytest

from benchmarks.confirmation import BROKEN, measure
from benchmarks.scripted_model import calling
from greenroom import CaseFinishedEvent, Invalid, NotFound, OrganisationSettings
from tests.comparing.slips import RIGHT, WRONG, about, answering, finished, revise, slipping, slipping_agent
from tests.support import Gate, replay


def test_a_regression_and_an_improvement_are_confirmed_on_both_revisions_under_one_judge(team):
    agent, judge = slipping_agent(team, "hours", "nuts", "cakes", slips=["nuts"]), f"{team.model.name}:judge"
    before = finished(team, agent)
    revise(team, agent, "hours")
    team.client.save_settings(OrganisationSettings(judge_model=judge))
    team.model.asked.clear()

    run = finished(team, agent, baseline=before.id)

    comparison = team.client.compare(run.id)
    assert (comparison.regressed, comparison.improved, comparison.unconfirmed) == (["hours"], ["nuts"], [])
    # Two flips need evidence of 40, and 1.8 passes that at its seventh power.
    retests = Counter(
        (each.test_id, each.revision, each.outcome) for each in team.client.results(run.id, purpose="confirmation")
    )
    assert retests == {
        ("hours", 1, "passed"): 7,
        ("hours", 2, "failed"): 7,
        ("nuts", 1, "failed"): 7,
        ("nuts", 2, "passed"): 7,
    }
    assert len(team.model.calls("agent")) == run.agent_usage.calls == 3 + 28
    assert {asked.body["model"] for asked in team.model.calls("verdicts")} == {judge}
    hours = comparison.tests[0]
    assert (hours.before_sample.answer, hours.after_sample.answer, hours.requirements[0].moved) == (RIGHT, WRONG, True)
    assert [each.diff for each in comparison.agent_changes] == [" Be helpful.\n-Slip on nuts\n+Slip on hours"]
    assert "judge_model" in [each.field for each in comparison.settings_changes]


def test_a_one_off_flip_is_unconfirmed_and_its_retests_show_only_in_the_events(local_team):
    agent, client = slipping_agent(local_team, "hours"), local_team.client
    before = finished(local_team, agent)
    local_team.model.script = answering(WRONG)

    run = finished(local_team, agent, baseline=before.id)

    [flip], [result], latest = client.flips(run.id), client.results(run.id), client.test(agent, "hours").latest_result
    assert (flip.finding, flip.obstacle, flip.baseline.passed, flip.candidate.passed) == ("unconfirmed", None, 6, 6)
    assert (run.cases, run.counts.total, run.counts.failed, run.baseline.retests) == (1, 1, 1, 12)
    assert (result.outcome, latest.run_id, latest.case) == ("failed", run.id, 0)
    purposes = Counter(each.data.purpose for each in client.watch(run.id) if isinstance(each, CaseFinishedEvent))
    assert purposes == {"run": 1, "confirmation": 12}


def test_a_baseline_is_a_run_a_labels_latest_complete_run_or_none_yet(local_team):
    agent = slipping_agent(local_team, "hours", "riddles")
    first = finished(local_team, agent, label="main", baseline="last")
    second = finished(local_team, agent, label="main", baseline="last")
    finished(local_team, agent, label="main", test_ids=["riddles"])

    assert (first.baseline, second.baseline.run_id) == (None, first.id)
    assert finished(local_team, agent, label="pr", baseline="main").baseline.run_id == second.id
    assert finished(local_team, agent, label="pr", baseline=first.id).baseline.run_id == first.id
    with pytest.raises(Invalid, match="baseline"):
        local_team.start(agent, baseline=f"run_{'0' * 24}")


def test_a_label_that_begins_like_a_run_id_can_be_a_baseline(local_team):
    agent = slipping_agent(local_team, "hours")
    first = finished(local_team, agent, label="run_nightly")
    assert finished(local_team, agent, baseline="run_nightly").baseline.run_id == first.id


def test_added_removed_modified_and_ungraded_tests_are_listed_apart_and_not_retested(local_team):
    agent, client = slipping_agent(local_team, "hours", "nuts", "cakes", "riddles"), local_team.client
    before = finished(local_team, agent)
    revise(local_team, agent, "cakes", "bread")
    client.delete_test(agent, "nuts")
    client.edit_test(agent, "cakes", replay("cakes", "Is brief.", id="cakes"), version=None)
    client.create_test(agent, *about("bread"))

    run = finished(local_team, agent, baseline=before.id)

    found = client.compare(run.id)
    assert (found.added, found.removed, found.modified, found.not_graded) == (
        ["bread"],
        ["nuts"],
        ["cakes"],
        ["riddles"],
    )
    assert ([each.test_id for each in found.tests], run.baseline.retests) == (["hours"], 0)


@pytest.mark.parametrize(
    ("repeats", "finding", "obstacle", "retests"), [(3, "regressed", None, 24), (1, "unconfirmed", "too_few_trials", 0)]
)
def test_an_external_agents_recorded_trials_stand_in_or_are_too_few(
    local_team, bot, repeats, finding, obstacle, retests
):
    local_team.model.script = slipping
    agent = local_team.agent(*about("hours", "nuts"), endpoint=bot.plain())
    before = finished(local_team, agent, settings={"repeats": repeats})
    bot.script = lambda call: {"answer": WRONG} if call.body["text"] == "hours" else None

    run = finished(local_team, agent, baseline=before.id)

    [flip] = local_team.client.flips(run.id)
    assert (flip.method, flip.finding, flip.obstacle, flip.baseline.passed) == ("recorded", finding, obstacle, repeats)
    assert len(bot.calls) == 2 * repeats + 2 + retests


@pytest.mark.parametrize(("asked", "obstacle", "actions"), [(False, "real_actions", 1), (True, None, 1 + 6)])
def test_a_live_action_of_the_baseline_is_repeated_only_when_asked(local_team, bot, asked, obstacle, actions):
    def acting(call):
        if call.purpose != "agent":
            return slipping(call)
        if call.last == "hours":
            return calling(("refund", {})) if "tools" in call.body else WRONG
        return RIGHT

    local_team.model.script = acting
    agent = local_team.agent(
        *about("hours"), tools=[{"name": "refund", "kind": "api", "method": "POST", "url": f"{bot.url}/chat"}]
    )
    before = finished(local_team, agent, settings={"tools": {"refund": "live"}})

    settings = {"tools": {"refund": "off"}, "allow_real_actions": True, "retest_real_actions": asked}
    run = finished(local_team, agent, baseline=before.id, settings=settings)

    [flip] = local_team.client.flips(run.id)
    assert (flip.obstacle, len(bot.calls)) == (obstacle, actions)


def test_an_agent_that_acts_for_real_is_not_run_again_unasked(local_team, bot):
    local_team.model.script, settings = slipping, {"allow_real_actions": True}
    agent = local_team.agent(*about("hours"), endpoint=bot.plain(acts="for_real"))
    before = finished(local_team, agent, settings=settings)
    bot.script = lambda call: {"answer": WRONG}

    [flip] = local_team.client.flips(finished(local_team, agent, baseline=before.id, settings=settings).id)

    assert (flip.finding, flip.obstacle, len(bot.calls)) == ("unconfirmed", "real_actions", 2)


@pytest.mark.parametrize("mode", ["now", "after_current"])
def test_a_stop_during_confirmation_leaves_the_flip_unconfirmed_and_the_results_whole(local_team, mode):
    agent, client, gate = slipping_agent(local_team, "hours"), local_team.client, Gate()
    before = finished(local_team, agent)
    revise(local_team, agent, "hours")

    async def holding_retests(asked):
        if asked.purpose == "agent" and len(local_team.model.calls("agent")) > 2:
            await gate.hold()
        return slipping(asked)

    local_team.model.script = holding_retests
    run_id = local_team.start(agent, baseline=before.id)
    gate.wait_for(2)
    client.stop_run(run_id, mode)
    gate.open()

    run, [flip] = client.wait(run_id), client.flips(run_id)
    assert (flip.finding, flip.obstacle, run.baseline.retests) == ("unconfirmed", "stopped", 2)
    assert (run.counts.total, run.counts.failed) == (1, 1)


def test_repeats_give_passes_out_of_trials_pass_k_and_flakiness(local_team):
    agent = slipping_agent(local_team, "hours", "nuts")
    local_team.model.script = answering(WRONG)

    run = finished(local_team, agent, settings={"repeats": 4, "concurrency": 1})

    hours, nuts = local_team.client.test_summaries(run.id)
    assert (hours.trials.passed, hours.trials.failed, hours.pass_k, hours.flaky) == (3, 1, [0.75, 0.5, 0.25, 0], True)
    assert (nuts.pass_k, nuts.flaky) == ([1, 1, 1, 1], False)


def test_confirmation_seldom_cries_wolf_finds_nine_in_ten_and_stays_under_500_calls():
    unchanged, broken = measure(40, 0), measure(40, BROKEN)

    assert unchanged.comparisons_with_a_false_regression <= 0.05
    assert broken.broken_tests_confirmed >= 0.9
    assert broken.agent_calls <= 500


def test_a_run_of_a_few_tests_is_the_baseline_only_of_a_run_of_those_tests(local_team):
    agent = slipping_agent(local_team, "hours", "nuts", "cakes")
    whole = finished(local_team, agent)
    finished(local_team, agent, test_ids=["hours", "nuts"])
    few = finished(local_team, agent, test_ids=["hours"])
    local_team.client.create_test(agent, *about("bread"))

    assert finished(local_team, agent, test_ids=["hours"], baseline="last").baseline.run_id == few.id
    assert finished(local_team, agent, baseline="last").baseline.run_id == whole.id


def test_the_latest_run_is_still_the_baseline_after_the_suite_has_shrunk_and_grown(local_team):
    agent = slipping_agent(local_team, "hours", "nuts", "cakes")
    finished(local_team, agent)
    local_team.client.delete_test(agent, "cakes")
    latest = finished(local_team, agent)
    local_team.client.create_test(agent, *about("bread"))

    assert finished(local_team, agent, baseline="last").baseline.run_id == latest.id


def test_only_what_moved_is_the_whole_comparison_without_its_other_tests(local_team):
    agent, client = slipping_agent(local_team, "hours", "nuts", "cakes", "rye", slips=["cakes"]), local_team.client
    before = finished(local_team, agent, settings={"repeats": 4})
    revise(local_team, agent, "cakes", "hours")
    client.create_test(agent, replay("Any bread?", id="bread"))
    after = finished(local_team, agent, settings={"repeats": 4})

    whole, moved = (client.compare(after.id, before.id, only_moved=only) for only in (False, True))

    assert moved == whole.model_copy(update={"tests": whole.tests[:1]})
    assert (moved.compared, moved.unconfirmed, moved.titles) == (4, ["hours"], {"bread": "Any bread?"})


def test_a_run_still_says_what_changed_after_its_baseline_is_erased(local_team):
    agent, client = slipping_agent(local_team, "hours", "nuts"), local_team.client
    before = finished(local_team, agent)
    revise(local_team, agent, "hours")
    run = finished(local_team, agent, baseline="last")
    held = client.compare(run.id)

    client.erase_run(before.id)

    left = client.compare(run.id)
    assert (held.baseline_held, left.baseline_held) == (True, False)
    assert (left.regressed, left.compared, left.agent_changes) == (["hours"], 2, held.agent_changes)
    hours = left.tests[0]
    assert (hours.before_sample.outcome, hours.before_sample.answer) == ("passed", "")
    assert (hours.flip, hours.after_sample) == (held.tests[0].flip, held.tests[0].after_sample)
    with pytest.raises(NotFound):
        client.compare(run.id, "run_missing")
