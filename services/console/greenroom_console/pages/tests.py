"""An agent's tests: the list, the guide, and files."""

from fastapi import APIRouter, Response, UploadFile

from greenroom.files import Format, read_tests, write_tests
from greenroom_common.api.tests import SavedTest
from greenroom_console.domain.addresses import url
from greenroom_console.run_block import RunBlock
from greenroom_console.visit import Visiting

router = APIRouter(prefix="/agents/{agent_id}")


@router.get("/tests")
def list_tests(visit: Visiting, agent_id: str) -> Response:
    wanted = {name: visit.query.optional(name) for name in ("search", "tag", "cursor")}
    return visit.show(
        "tests",
        agent=visit.api.agent_summary(agent_id),
        page=visit.api.page(SavedTest, "agents", agent_id, "tests", **wanted),
        tags=visit.api.tags(agent_id),
        block=RunBlock(visit, agent_id),
    )


@router.get("/guide/{step}")
def guide(visit: Visiting, agent_id: str, step: int) -> Response:
    visit.require_editor()
    agent, block = visit.api.agent_summary(agent_id), RunBlock(visit, agent_id)
    return visit.show("guide", agent=agent, block=block, step=min(max(step, 1), 5))


@router.post("/tests/{test_id}/delete")
def delete(visit: Visiting, agent_id: str, test_id: str) -> Response:
    visit.api.delete_test(agent_id, test_id, version=visit.form.number("version"))
    return visit.go(url("agents", agent_id, "tests", done="deleted"))


@router.get("/import")
def ask_for_a_file(visit: Visiting, agent_id: str) -> Response:
    visit.require_editor()
    return visit.show("import", agent=visit.api.agent_summary(agent_id), imported=None)


@router.post("/import")
def import_file(visit: Visiting, agent_id: str, file: UploadFile) -> Response:
    visit.require_editor()
    columns = {name: title for name in ("message", "expectation") if (title := visit.form.optional(name))}
    read = read_tests(file.file.read(), file.filename or "", columns)
    imported = visit.api.import_tests(agent_id, read.tests, keep_unmentioned=True)
    return visit.show("import", agent=imported.agent, imported=imported, notes=read.notes)


@router.get("/export")
def export(visit: Visiting, agent_id: str, format: Format) -> Response:
    tests = [test.definition.model_copy(update={"id": test.id}) for test in visit.api.tests(agent_id)]
    headers = {"Content-Disposition": f'attachment; filename="tests.{format}"'}
    return Response(write_tests(tests, format), headers=headers, media_type="application/octet-stream")
