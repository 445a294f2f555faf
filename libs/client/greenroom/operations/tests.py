from collections.abc import Iterator

from greenroom.transport import Transport, if_match, once, path
from greenroom_common.api.tests import SavedTest, TestDefinition, TestKind


class TestOperations:
    _api: Transport

    def tests(
        self,
        agent_id: str,
        *,
        kind: TestKind | None = None,
        tag: str | None = None,
        search: str | None = None,
    ) -> Iterator[SavedTest]:
        return self._api.pages(SavedTest, path("agents", agent_id, "tests"), kind=kind, tag=tag, search=search)

    def create_test(self, agent_id: str, test: TestDefinition, idempotency_key: str | None = None) -> SavedTest:
        return self._api.call(SavedTest, "POST", path("agents", agent_id, "tests"), test, once(idempotency_key))

    def test(self, agent_id: str, test_id: str) -> SavedTest:
        return self._api.call(SavedTest, "GET", path("agents", agent_id, "tests", test_id))

    def edit_test(self, agent_id: str, test_id: str, test: TestDefinition, *, version: int | None) -> SavedTest:
        """`version` is the one that you read; None overwrites whatever is there."""
        return self._api.call(SavedTest, "PUT", path("agents", agent_id, "tests", test_id), test, if_match(version))

    def delete_test(self, agent_id: str, test_id: str, *, version: int | None = None) -> None:
        self._api.send("DELETE", path("agents", agent_id, "tests", test_id), headers=if_match(version))
