from concurrent.futures import ThreadPoolExecutor

import pytest

from benchmarks.scripted_model import ANSWER, verdicts
from greenroom import AgentConfig, Invalid, NewPreview, NewRun, NotFound, ReplayTest, RunActive
from tests.support import eventually, replay


def several(count):
    return [replay(f"Question {n}?", id=f"t{n}") for n in range(count)]


def outcomes(results):
    return [(result.outcome, result.reason) for result in results]


def test_run_all_answers_and_judges_every_saved_test(team):
    team.model.script = lambda asked: (
        verdicts(asked, "met", "not_met") if asked.purpose == "verdicts" and "nuts" in asked.last else None
    )
    agent = team.agent(replay("Open on Saturday?"), replay("Any nuts?", "Is polite. Warns of traces.", tags=["safety"]))

    run = team.client.wait(team.start(agent))
    opening, nuts = team.client.results(run.id)

    assert (run.status, run.counts.passed, run.counts.failed, run.pass_rate) == ("finished", 1, 1, 0.5)
    assert (opening.outcome, opening.answer, opening.revision) == ("passed", ANSWER, 1)
    assert [(turn.role, turn.text) for turn in nuts.transcript] == [("customer", "Any nuts?"), ("agent", ANSWER)]
    assert [(each.text, each.verdict) for each in nuts.requirements] == [
        ("Is polite.", "met"),
        ("Warns of traces.", "not_met"),
    ]
    assert (nuts.tags, nuts.judge_model, nuts.settings.concurrency) == (["safety"], team.model.name, 64)
    assert nuts.started_at <= nuts.answered_at <= nuts.finished_at
    assert run.agent_usage == opening.agent_usage + nuts.agent_usage
    assert (run.agent_usage.calls, run.judge_usage.calls) == (2, 2)
    assert team.client.result(run.id, 1) == nuts


def test_the_agent_gets_its_instructions_and_the_earlier_messages(team):
    said = [("customer", "Hi"), ("customer", "Anyone?"), ("agent", "Hello!"), ("customer", 'A "cake" {{x}}\n\\')]
    test = ReplayTest(conversation=[{"role": role, "text": text} for role, text in said], expectation="Helps.")

    team.run(team.agent(test, instructions="Sell cakes."))

    [asked] = team.model.calls("agent")
    system, *messages = asked.body["messages"]
    assert system["content"].startswith("Sell cakes.")
    assert [each["content"] for each in messages] == [text for _, text in said]
    assert [each["role"] for each in messages] == ["user", "user", "assistant", "user"]


def test_a_run_can_name_single_tests_and_another_model_without_altering_the_agent(team):
    agent, other = team.agent(*several(3)), f"{team.model.name}:other"

    results = team.run(agent, test_ids=["t2", "t0"], settings={"model": other})

    assert [result.test_id for result in results] == ["t0", "t2"]
    assert {asked.body["model"] for asked in team.model.calls("agent")} == {other}
    assert {asked.body["model"] for asked in team.model.calls("verdicts")} == {team.model.name}
    assert (team.client.agent(agent).revision, team.client.agent(agent).config.model) == (1, team.model.name)


def test_a_run_with_no_test_or_an_unknown_one_is_refused(team):
    agent = team.agent()
    with pytest.raises(Invalid, match="no test to run"):
        team.start(agent)
    with pytest.raises(Invalid, match=r"test_ids\[0\]"):
        team.start(agent, test_ids=["missing"])
    assert list(team.client.runs(agent)) == []


def test_twenty_simultaneous_starts_give_one_run(team, stack):
    agent, gate = team.agent(replay()), team.model.hold()

    with ThreadPoolExecutor(20) as pool:
        replies = list(pool.map(lambda _: team.http.post(f"/agents/{agent}/runs"), range(20)))
    gate.open()

    [started] = [reply.json() for reply in replies if reply.status_code == 202]
    refused = [reply.json() for reply in replies if reply.status_code == 409]
    assert [problem["active_run"] for problem in refused] == [started["id"]] * 19
    assert outcomes(team.finish(started["id"])) == [("passed", None)]
    assert [run.id for run in team.client.runs(agent)] == [started["id"]]
    assert len(team.model.calls("agent")) == 1
    with stack.database() as database:
        kept = database.documents.distinct("_id", {"_id": {"$regex": f"^{team.id}/run_"}})
    assert {key.split("/")[1] for key in kept} == {started["id"]}


def test_simultaneous_starts_with_one_idempotency_key_all_get_the_same_run(team):
    agent = team.agent(replay())

    with ThreadPoolExecutor(8) as pool:
        [run_id] = set(pool.map(lambda _: team.client.start_run(agent, idempotency_key="k").id, range(8)))

    assert outcomes(team.finish(run_id)) == [("passed", None)]
    assert team.client.start_run(agent, idempotency_key="k").id == run_id
    assert len(team.model.calls("agent")) == 1
    with pytest.raises(Invalid, match="different request"):
        team.client.start_run(agent, NewRun(label="other"), idempotency_key="k")


def test_one_run_is_active_for_each_label_and_labels_leave_the_agent_as_it_is(team):
    agent, gate = team.agent(replay(id="saved")), team.model.hold()
    draft = AgentConfig(name="draft", model=team.model.name, instructions="A draft.")

    first = team.start(agent, label="pr-1", agent=draft, tests=[replay("Unsaved?", id="saved")])
    second = team.start(agent, label="pr-2")
    with pytest.raises(RunActive) as refusal:
        team.start(agent, label="pr-1")
    gate.open()

    assert refusal.value.details.active_run == first
    assert [(each.revision, each.transcript[0].text) for each in team.finish(first)] == [(None, "Unsaved?")]
    assert [each.revision for each in team.finish(second)] == [1]
    assert list(team.client.runs(agent)) == []
    assert [run.id for run in team.client.runs(agent, label="pr-1")] == [first]
    assert {run.id for run in team.client.runs(agent, labelled=True)} == {first, second}
    assert team.client.test(agent, "saved").latest_result is None
    assert team.client.agent(agent).config.instructions == "Be helpful."


def test_a_run_keeps_its_tests_and_revision_as_they_were_at_its_start(team):
    agent, gate = team.agent(*several(3)), team.model.hold()
    team.client.edit_test(agent, "t0", replay("Edited before"), version=1)

    run = team.start(agent, settings={"concurrency": 1})
    team.client.edit_test(agent, "t1", replay("Edited after", "Something else."), version=1)
    team.client.delete_test(agent, "t2")
    team.client.revise_agent(agent, AgentConfig(name="new", model=team.model.name, instructions="New."), revision=1)
    gate.open()

    results = team.finish(run)
    assert [each.transcript[0].text for each in results] == ["Edited before", "Question 1?", "Question 2?"]
    assert {(each.outcome, each.revision, each.expectation) for each in results} == {
        ("passed", 1, "Says that we are open.")
    }
    assert all(asked.body["messages"][0]["content"].startswith("Be helpful.") for asked in team.model.calls("agent"))


def test_no_more_cases_run_side_by_side_than_the_concurrency(team):
    gate = team.model.hold()
    run = team.start(team.agent(*several(5)), settings={"concurrency": 2})
    gate.wait_for(2)

    team.client.stop_run(run, "after_current")
    gate.open()

    assert outcomes(team.finish(run)) == [("passed", None)] * 2 + [("not_run", "stopped")] * 3
    assert gate.arrived == 2
    assert team.client.run(run).stop.mode == "after_current"


def test_stop_now_interrupts_the_cases_under_way_and_frees_the_agent(team):
    agent, gate = team.agent(*several(3)), team.model.hold()
    run = team.start(agent, settings={"concurrency": 2})
    gate.wait_for(2)

    team.client.stop_run(run, "now")

    assert outcomes(team.finish(run)) == [("error", "interrupted")] * 2 + [("not_run", "stopped")]
    assert team.client.run(run).pass_rate is None
    assert team.model.calls("verdicts") == []
    gate.open()
    assert outcomes(team.run(agent)) == [("passed", None)] * 3


def test_stop_now_keeps_an_answer_that_was_being_judged(team):
    gate = team.model.hold("verdicts")
    run = team.start(team.agent(replay()))
    gate.wait_for(1)

    team.client.stop_run(run, "now")

    assert [(each.outcome, each.reason, each.answer) for each in team.finish(run)] == [("error", "interrupted", ANSWER)]


def test_stopping_a_finished_run_changes_nothing(team):
    run = team.client.wait(team.start(team.agent(replay())))
    assert team.client.stop_run(run.id, "now") == run


def test_results_appear_one_by_one(team):
    gate = team.model.hold(when=lambda asked: asked.last == "Question 0?")
    run = team.start(team.agent(*several(2)))

    [early] = eventually(lambda: list(team.client.results(run)))

    assert (early.test_id, team.client.run(run).status) == ("t1", "running")
    gate.open()
    assert len(team.finish(run)) == 2


def test_a_preview_runs_beside_an_active_run_and_leaves_no_history(team):
    agent = team.agent(replay("Held", id="held"), replay(id="quick"))
    gate = team.model.hold(when=lambda asked: asked.last == "Held")
    run = team.start(agent, test_ids=["held"])

    unsaved = team.preview(agent, replay("Not saved"))
    saved = team.client.preview(agent, NewPreview(test_id="quick"))

    assert (unsaved.outcome, unsaved.answer, saved.outcome, saved.test_version) == ("passed", ANSWER, "passed", 1)
    assert [each.id for each in team.client.runs(agent)] == [run]
    assert list(team.client.runs(agent, labelled=True)) == []
    assert [test.latest_result for test in team.client.tests(agent)] == [None, None]
    with pytest.raises(NotFound):
        team.client.run(unsaved.run_id)
    gate.open()


def test_history_is_newest_first_and_paged(team):
    agent = team.agent(replay())
    started = [team.client.wait(team.start(agent)).id for _ in range(3)]

    first = team.http.get(f"/agents/{agent}/runs", params={"limit": 2}).json()
    second = team.http.get(f"/agents/{agent}/runs", params={"limit": 2, "cursor": first["next_cursor"]}).json()

    assert [run["id"] for run in first["items"] + second["items"]] == started[::-1]
    assert second["next_cursor"] is None
    assert first["items"][0]["counts"] == {"passed": 1, "failed": 0, "not_assessable": 0, "error": 0, "not_run": 0}


def test_the_latest_result_is_marked_modified_once_its_test_changes(team):
    agent = team.agent(replay(id="t"))
    run = team.client.wait(team.start(agent))

    latest = team.client.test(agent, "t").latest_result
    assert (latest.run_id, latest.outcome, latest.modified) == (run.id, "passed", False)
    assert not team.client.edit_test(agent, "t", replay(), version=1).latest_result.modified
    assert team.client.edit_test(agent, "t", replay(expectation="Other."), version=1).latest_result.modified
    team.run(agent)
    assert [test.latest_result.modified for test in team.client.tests(agent)] == [False]


def test_a_new_test_does_not_inherit_the_result_of_a_deleted_one_with_its_id(team):
    agent = team.agent(replay(id="t"))
    team.run(agent)
    team.client.delete_test(agent, "t")
    team.client.create_test(agent, replay("Another", id="t"))
    assert team.client.test(agent, "t").latest_result is None


def test_events_are_streamed_live_in_sequence_and_can_be_resumed(team):
    gate = team.model.hold()
    run = team.start(team.agent(*several(3)))
    stream = team.client.watch(run)

    started = next(stream)
    gate.open()
    events = [started, *stream]

    assert [event.type.split(".", 1)[1] for event in events] == [
        "run.started.v1",
        *["case.finished.v1"] * 3,
        "run.finished.v1",
    ]
    assert [event.data.sequence for event in events] == [1, 2, 3, 4, 5]
    assert list(team.client.watch(run, after=2)) == events[2:]
    assert team.http.get(f"/runs/{run}/events", headers={"Last-Event-ID": "5"}).status_code == 204
    assert not any("Question" in event.model_dump_json() for event in events)
