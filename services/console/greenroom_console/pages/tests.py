"""An agent's tests: the list, the guide, and files."""

from fastapi import APIRouter, Response, UploadFile

from greenroom.files import Format, read_tests, write_tests
from greenroom_console.domain.addresses import url
from greenroom_console.domain.importing import keeping_extras
from greenroom_console.domain.presenting import paged
from greenroom_console.run_block import RunBlock
from greenroom_console.visit import Visiting

router = APIRouter(prefix="/agents/{agent_id}")


@router.get("/tests")
def list_tests(visit: Visiting, agent_id: str) -> Response:
    every = list(visit.api.tests(agent_id))
    wanted = {"search": visit.query.optional("search"), "tag": visit.query.optional("tag")}
    found = visit.api.tests(agent_id, search=wanted["search"], tag=wanted["tag"]) if any(wanted.values()) else every
    return visit.show(
        "tests",
        agent=visit.api.agent(agent_id),
        page=paged(list(found), visit.query["cursor"]),
        tags=sorted({tag for test in every for tag in test.definition.tags}, key=str.casefold),
        block=RunBlock(visit, agent_id),
    )


@router.get("/guide/{step}")
def guide(visit: Visiting, agent_id: str, step: int) -> Response:
    visit.require_editor()
    agent, block = visit.api.agent(agent_id), RunBlock(visit, agent_id)
    return visit.show("guide", agent=agent, block=block, step=min(max(step, 1), 5))


@router.post("/tests/{test_id}/delete")
def delete(visit: Visiting, agent_id: str, test_id: str) -> Response:
    visit.api.delete_test(agent_id, test_id, version=visit.form.number("version"))
    return visit.go(url("agents", agent_id, "tests", done="deleted"))


@router.get("/import")
def ask_for_a_file(visit: Visiting, agent_id: str) -> Response:
    visit.require_editor()
    return visit.show("import", agent=visit.api.agent(agent_id), imported=None)


@router.post("/import")
def import_file(visit: Visiting, agent_id: str, file: UploadFile) -> Response:
    visit.require_editor()
    columns = {name: title for name in ("message", "expectation") if (title := visit.form.optional(name))}
    read = read_tests(file.file.read(), file.filename or "", columns)
    imported = visit.api.import_tests(agent_id, keeping_extras(read.tests, list(visit.api.tests(agent_id))))
    return visit.show("import", agent=imported.agent, imported=imported, notes=read.notes)


@router.get("/export")
def export(visit: Visiting, agent_id: str, format: Format) -> Response:
    tests = [test.definition.model_copy(update={"id": test.id}) for test in visit.api.tests(agent_id)]
    headers = {"Content-Disposition": f'attachment; filename="tests.{format}"'}
    return Response(write_tests(tests, format), headers=headers, media_type="application/octet-stream")
