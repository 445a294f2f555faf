"""An agent with its revisions and tests, as one value.

It is saved with one compare-and-set, so the test limits hold under concurrent creates, a change to
several things is all or nothing, and a run freezes a state that really existed. It holds references
to the texts, which are stored first.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime

from greenroom_common.api.agents import AgentSummary
from greenroom_common.api.base import Shape
from greenroom_common.api.problems import Conflict, EditedMeanwhile, Invalid, NotFound, require_same_request
from greenroom_common.api.tests import TestKind

type TestLimits = Mapping[TestKind, int]

REMEMBERED_DELETIONS = 500


class StoredText(Shape):
    ref: str
    digest: str
    size: int


class RevisionEntry(Shape):
    config: StoredText
    created_at: datetime


class OriginEntry(Shape):
    source: str
    """`conversation/ID` or `chat/ID`."""
    message_id: str
    text: StoredText


class TestEntry(Shape):
    id: str
    version: int
    kind: TestKind
    tags: list[str]
    definition: StoredText
    text_key: str
    content_key: str = ""
    """Equal for tests that differ in nothing but their ids."""
    origin: OriginEntry | None = None
    drafted_from: list[str] = []
    """The conversations behind the forecast's draft that it was saved from."""
    creation_id: str
    creation_digest: str
    created_at: datetime
    updated_at: datetime
    position: int = 0
    """Never reused, so a cursor stays valid when tests are deleted."""

    @property
    def size(self) -> int:
        return self.definition.size + (self.origin.text.size if self.origin else 0)

    @property
    def conversation_id(self) -> str | None:
        kind, _, source_id = (self.origin.source if self.origin else "").partition("/")
        return source_id if kind == "conversation" else None

    @property
    def conversation_ids(self) -> list[str]:
        """Erasing any of these deletes the test."""
        return [each for each in (self.conversation_id, *self.drafted_from) if each]


class DeletedTest(Shape):
    """Kept so that a late retry does not bring the test back, and its ETags fit no successor with its id."""

    id: str
    version: int
    creation_id: str


class AgentRecord(Shape):
    id: str
    name: str
    revisions: list[RevisionEntry]
    tests: list[TestEntry] = []
    tests_ever: int = 0
    deleted: list[DeletedTest] = []

    @property
    def summary(self) -> AgentSummary:
        return AgentSummary(
            id=self.id,
            name=self.name,
            revision=len(self.revisions),
            test_count=len(self.tests),
            created_at=self.revisions[0].created_at,
            updated_at=self.revisions[-1].created_at,
        )

    @property
    def refs(self) -> set[str]:
        texts = (text for test in self.tests for text in (test.definition, test.origin and test.origin.text) if text)
        return {each.config.ref for each in self.revisions} | {text.ref for text in texts}

    def revision(self, number: int) -> RevisionEntry:
        if not 1 <= number <= len(self.revisions):
            raise NotFound(f"This agent has no revision {number}.")
        return self.revisions[number - 1]

    def test(self, test_id: str) -> TestEntry:
        for test in self.tests:
            if test.id == test_id:
                return test
        raise NotFound(f"This agent has no test {test_id!r}.")

    def saved_from(self, source: str) -> dict[str, str]:
        """From the id of each saved answer to the id of its test."""
        return {test.origin.message_id: test.id for test in self.tests if test.origin and test.origin.source == source}

    def made_from(self, conversation_id: str) -> list[TestEntry]:
        return [test for test in self.tests if conversation_id in test.conversation_ids]

    def created_by(self, creation_id: str) -> TestEntry | None:
        return next((test for test in self.tests if test.creation_id == creation_id), None)


def revise(record: AgentRecord, name: str, revision: RevisionEntry, expected: int | None) -> AgentRecord:
    _require_unchanged("agent", len(record.revisions), expected)
    if revision.config.digest == record.revisions[-1].config.digest:
        return record
    return record.model_copy(update={"name": name, "revisions": [*record.revisions, revision]})


def add_test(record: AgentRecord, test: TestEntry, limits: TestLimits) -> AgentRecord:
    if earlier := record.created_by(test.creation_id):
        require_same_request(earlier.creation_digest, test.creation_digest)
        return record
    if any(gone.creation_id == test.creation_id for gone in record.deleted):
        raise Conflict("The test that was created with this Idempotency-Key has since been deleted.")
    if any(other.id == test.id for other in record.tests):
        raise Conflict(f"This agent already has a test with the id {test.id!r}.")
    if test.origin:
        require_unsaved(record.saved_from(test.origin.source).get(test.origin.message_id))
    record = with_new_tests(record, [test])
    require_within_limits((each.kind for each in record.tests), limits, grown={test.kind})
    return record


def add_drafts(record: AgentRecord, tests: Sequence[TestEntry], limits: TestLimits) -> AgentRecord:
    """A draft's test always has the same id, so saving it again cannot replace what has been edited since."""
    for test in tests:
        if any(other.id == test.id and other.creation_id != test.creation_id for other in record.tests):
            raise Conflict(f"One of these drafts has been saved already, as the test {test.id}.", test_id=test.id)
        record = add_test(record, test, limits)
    return record


def require_unsaved(saved_as: str | None) -> None:
    if saved_as:
        raise Conflict(f"This answer has been saved already, as the test {saved_as}.", test_id=saved_as)


def with_new_tests(record: AgentRecord, tests: Sequence[TestEntry]) -> AgentRecord:
    last_versions = {gone.id: gone.version for gone in record.deleted}
    placed = [
        test.model_copy(update={"position": position, "version": last_versions.get(test.id, 0) + 1})
        for position, test in enumerate(tests, record.tests_ever + 1)
    ]
    return record.model_copy(update={"tests": [*record.tests, *placed], "tests_ever": record.tests_ever + len(tests)})


def edit_test(record: AgentRecord, edited: TestEntry, expected: int | None) -> AgentRecord:
    current = record.test(edited.id)
    _require_unchanged("test", current.version, expected)
    if edited.kind != current.kind:
        raise Invalid.field("kind", f"A {current.kind} test cannot become another kind; create a new test")
    return record.model_copy(
        update={"tests": [next_version(test, edited) if test is current else test for test in record.tests]}
    )


def next_version(current: TestEntry, edited: TestEntry) -> TestEntry:
    if edited.definition.digest == current.definition.digest:
        return current
    edited_fields = ("id", "kind", "text_key", "content_key", "tags", "definition", "updated_at")
    changes = {name: getattr(edited, name) for name in edited_fields}
    return current.model_copy(update={**changes, "version": current.version + 1})


def remove_test(record: AgentRecord, test_id: str, expected: int | None) -> AgentRecord:
    current = record.test(test_id)
    _require_unchanged("test", current.version, expected)
    tests = [test for test in record.tests if test is not current]
    return remembering(record, [current]).model_copy(update={"tests": tests})


def without_tests_from(record: AgentRecord, conversation_id: str) -> AgentRecord:
    tests = [test for test in record.tests if conversation_id not in test.conversation_ids]
    return remembering(record, record.made_from(conversation_id)).model_copy(update={"tests": tests})


def remembering(record: AgentRecord, gone: Sequence[TestEntry]) -> AgentRecord:
    deleted = [DeletedTest(id=test.id, version=test.version, creation_id=test.creation_id) for test in gone]
    return record.model_copy(update={"deleted": [*record.deleted, *deleted][-REMEMBERED_DELETIONS:]})


def require_within_limits(kinds: Iterable[TestKind], limits: TestLimits, grown: Iterable[TestKind]) -> None:
    counts = Counter(kinds)
    for kind in grown:
        if counts[kind] > limits[kind]:
            message = f"An agent can have at most {limits[kind]} {kind} tests, and this makes {counts[kind]}"
            raise Invalid.field("tests", message, limits[kind])


def _require_unchanged(what: str, current: int, expected: int | None) -> None:
    if expected not in {None, current}:
        raise EditedMeanwhile(f'Someone has changed this {what}: its ETag is now "{current}". Read it again.')
