"""The test editor. Each button sends the whole form, and gets it back changed."""

from fastapi import APIRouter, Response

from greenroom_common.api.conversations import AnswerPlace
from greenroom_common.api.problems import ModelOrAgentFailed
from greenroom_common.api.results import Result
from greenroom_common.api.runs import NewPreview
from greenroom_common.api.tests import MOST_TAGS, TestDefinition
from greenroom_console.domain.addresses import own, url
from greenroom_console.domain.editing import Editing
from greenroom_console.run_block import RunBlock
from greenroom_console.visit import Visit, Visiting

router = APIRouter(prefix="/agents/{agent_id}")


@router.get("/editor")
def begin(visit: Visiting, agent_id: str) -> Response:
    visit.require_editor()
    return _show(visit, agent_id, Editing(simulation=visit.query["kind"] == "simulation"))


@router.get("/tests/{test_id}")
def open_test(visit: Visiting, agent_id: str, test_id: str) -> Response:
    test = visit.api.test(agent_id, test_id)
    if visit.can_edit:
        return _show(visit, agent_id, Editing.saved(test))
    return visit.show("test", agent=visit.api.agent_summary(agent_id), test=test)


@router.post("/editor/from-answer")
def from_answer(visit: Visiting, agent_id: str) -> Response:
    place = AnswerPlace(**{name: visit.form.optional(name) for name in AnswerPlace.model_fields})
    draft = visit.api.draft_from_answer(agent_id, place)
    if draft.test_id:
        return open_test(visit, agent_id, draft.test_id)
    return _show(visit, agent_id, Editing.from_answer(place, draft))


@router.post("/editor/pairs")
def change_pairs(visit: Visiting, agent_id: str) -> Response:
    editing = Editing.typed(visit.form)
    if visit.form["remove"]:
        editing.remove_pair(visit.form.number("remove"))
    else:
        editing.add_pair()
    return _show(visit, agent_id, editing)


@router.post("/editor/suggest")
def suggest(visit: Visiting, agent_id: str) -> Response:
    editing = Editing.typed(visit.form)
    suggestion = visit.api.suggest(agent_id, editing.suggestion_request(visit.form["want"]))
    if not (suggestion.expectation or suggestion.tags):
        raise ModelOrAgentFailed(visit._("The model had no suggestion. You can write your own."))
    if suggestion.expectation:  # after what was typed, which is never thrown away
        editing.texts["expectation"] = f"{editing.texts['expectation'].rstrip()}\n{suggestion.expectation}".lstrip()
    editing.tags += [tag for tag in suggestion.tags if tag not in editing.tags][: max(0, MOST_TAGS - len(editing.tags))]
    return _show(visit, agent_id, editing)


@router.post("/editor/try")
def try_out(visit: Visiting, agent_id: str) -> Response:
    editing = Editing.typed(visit.form)
    new = NewPreview(
        test=_definition(visit, agent_id, editing),
        conversation_id=editing.carried.get("conversation_id"),
        settings=RunBlock(visit, agent_id).settings,
    )
    return _show(visit, agent_id, editing, visit.api.preview(agent_id, new))


@router.post("/editor")
def save(visit: Visiting, agent_id: str) -> Response:
    editing = Editing.typed(visit.form)
    if test_id := editing.carried.get("test_id"):
        visit.api.edit_test(
            agent_id, test_id, _definition(visit, agent_id, editing), version=visit.form.number("version")
        )
    elif "message_id" in editing.carried:
        visit.api.save_answer(agent_id, editing.answer_to_save())
    else:
        visit.api.create_test(agent_id, editing.definition())
    return visit.go(own(visit.form["next"] or url("agents", agent_id, "tests", done="saved")))


def _definition(visit: Visit, agent_id: str, editing: Editing) -> TestDefinition:
    test_id = editing.carried.get("test_id")
    return editing.definition(visit.api.test(agent_id, test_id).definition if test_id else None)


def _show(visit: Visit, agent_id: str, editing: Editing, result: Result | None = None) -> Response:
    agent, block = visit.api.agent_summary(agent_id), RunBlock(visit, agent_id)
    return visit.show("editor", agent=agent, editing=editing, result=result, block=block)
