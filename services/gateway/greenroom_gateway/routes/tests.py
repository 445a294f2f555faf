from collections.abc import Sequence

from fastapi import Response

from greenroom_common.api.paging import Page
from greenroom_common.api.suites import Imported, SuitePush, TestImport
from greenroom_common.api.tests import SavedTest, TestDefinition, TestKind
from greenroom_common.requests import catalog
from greenroom_common.requests.orchestrator import GetLatestResults, TestStamp
from greenroom_gateway.context import (
    Call,
    Calling,
    Filter,
    IdempotencyKey,
    IfMatch,
    Paged,
    Search,
    expected_version,
    set_etag,
)
from greenroom_gateway.routing import needs, new_router

router = new_router("tests")


@router.get("/agents/{agent_id}/tests", **needs("viewer"))
async def list_tests(
    call: Calling,
    agent_id: str,
    paging: Paged,
    kind: TestKind | None = None,
    tag: Filter = None,
    search: Search = "",
) -> Page[SavedTest]:
    """In the order of their creation, each with its latest result."""
    page = await call.ask(catalog.ListTests, agent_id=agent_id, paging=paging, kind=kind, tag=tag, search=search)
    return page.model_copy(update={"items": await _with_latest_results(call, agent_id, page.items)})


@router.get("/agents/{agent_id}/tags", **needs("viewer"))
async def list_tags(call: Calling, agent_id: str) -> list[str]:
    """Those that its tests have, in alphabetical order."""
    return await call.ask(catalog.ListTags, agent_id=agent_id)


@router.post("/agents/{agent_id}/tests", status_code=201, **needs("editor"))
async def create_test(
    call: Calling, agent_id: str, definition: TestDefinition, response: Response, key: IdempotencyKey = None
) -> SavedTest:
    creation_id = call.id_for("test", key, agent_id)
    test = await call.ask(catalog.CreateTest, agent_id=agent_id, creation_id=creation_id, definition=definition)
    set_etag(response, test.version)
    return test


@router.post("/agents/{agent_id}/test-imports", **needs("editor", large=True))
async def import_tests(call: Calling, agent_id: str, given: TestImport) -> Imported:
    """All or nothing. Doing it again changes nothing."""
    return await call.ask(catalog.ImportTests, agent_id=agent_id, given=given)


@router.post("/suites", **needs("editor", large=True))
async def push_suite(call: Calling, given: SuitePush) -> Imported:
    """Saves an agent and its tests, all or nothing. Doing it again changes nothing."""
    return await call.ask(catalog.PushSuite, given=given)


@router.get("/agents/{agent_id}/tests/{test_id}", **needs("viewer"))
async def get_test(call: Calling, agent_id: str, test_id: str, response: Response) -> SavedTest:
    return await _shown(call, agent_id, await call.ask(catalog.GetTest, agent_id=agent_id, test_id=test_id), response)


@router.put("/agents/{agent_id}/tests/{test_id}", **needs("editor"))
async def edit_test(
    call: Calling,
    agent_id: str,
    test_id: str,
    definition: TestDefinition,
    response: Response,
    if_match: IfMatch = None,
) -> SavedTest:
    test = await call.ask(
        catalog.EditTest,
        agent_id=agent_id,
        test_id=test_id,
        definition=definition,
        expected_version=expected_version(if_match),
    )
    return await _shown(call, agent_id, test, response)


@router.delete("/agents/{agent_id}/tests/{test_id}", status_code=204, **needs("editor"))
async def delete_test(call: Calling, agent_id: str, test_id: str, if_match: IfMatch = None) -> None:
    """Runs that held the test keep their copy."""
    version = expected_version(if_match, required=False)
    await call.ask(catalog.DeleteTest, agent_id=agent_id, test_id=test_id, expected_version=version)


async def _shown(call: Call, agent_id: str, test: SavedTest, response: Response) -> SavedTest:
    set_etag(response, test.version)
    return (await _with_latest_results(call, agent_id, [test]))[0]


async def _with_latest_results(call: Call, agent_id: str, tests: Sequence[SavedTest]) -> list[SavedTest]:
    stamps = {test.id: TestStamp(version=test.version, created_at=test.created_at) for test in tests}
    latest = await call.ask(GetLatestResults, agent_id=agent_id, tests=stamps)
    return [test.model_copy(update={"latest_result": latest.get(test.id)}) for test in tests]
