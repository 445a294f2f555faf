from collections.abc import Iterator, Sequence

from greenroom.transport import Transport, if_match, once, path
from greenroom_common.api.agents import AgentConfig
from greenroom_common.api.suites import Imported, SuitePush, TestImport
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

    def tags(self, agent_id: str) -> list[str]:
        return self._api.call(list[str], "GET", path("agents", agent_id, "tags"))

    def create_test(self, agent_id: str, test: TestDefinition, idempotency_key: str | None = None) -> SavedTest:
        return self._api.call(SavedTest, "POST", path("agents", agent_id, "tests"), test, once(idempotency_key))

    def import_tests(
        self, agent_id: str, tests: Sequence[TestDefinition], *, prune: bool = False, keep_unmentioned: bool = False
    ) -> Imported:
        """All or nothing, matching by `id` and then by text. With `prune`, the other saved tests are deleted."""
        given = TestImport(tests=tests, prune=prune, keep_unmentioned=keep_unmentioned)
        return self._api.call(Imported, "POST", path("agents", agent_id, "test-imports"), given, once(None))

    def push(self, agent: AgentConfig, tests: Sequence[TestDefinition], *, prune: bool = False) -> Imported:
        """Like `import_tests`, and in the same step revises the agent of this name or creates it."""
        return self._api.call(
            Imported, "POST", path("suites"), SuitePush(agent=agent, tests=tests, prune=prune), once(None)
        )

    def test(self, agent_id: str, test_id: str) -> SavedTest:
        return self._api.call(SavedTest, "GET", path("agents", agent_id, "tests", test_id))

    def edit_test(self, agent_id: str, test_id: str, test: TestDefinition, *, version: int | None) -> SavedTest:
        """`version` is the one that you read; None overwrites whatever is there."""
        return self._api.call(SavedTest, "PUT", path("agents", agent_id, "tests", test_id), test, if_match(version))

    def delete_test(self, agent_id: str, test_id: str, *, version: int | None = None) -> None:
        self._api.send("DELETE", path("agents", agent_id, "tests", test_id), headers=if_match(version))
