from collections.abc import Collection
from functools import cached_property
from typing import Literal

from greenroom_common.api.base import Shape
from greenroom_common.api.runs import RunSettings
from greenroom_common.api.tests import TestKind

ActingKind = TestKind | Literal["read_only"]
"""`read_only` stands for the simulations that have `allow_read_only`."""


class FrozenTest(Shape):
    id: str
    version: int | None = None
    fingerprint: str
    kind: TestKind
    tags: list[str] = []
    size: int
    """Bytes of text, so that a page of results can be bounded before it is read."""
    conversation_id: str | None = None
    """The one that it was saved from, so that erasure finds this copy whatever becomes of the test."""
    drafted_from: list[str] = []
    """Likewise, the conversations behind a forecast's draft, or behind a test that the run brought."""
    allow_read_only: bool = False

    def acts_among(self, kinds: Collection[ActingKind]) -> bool:
        return self.kind in kinds or (self.allow_read_only and "read_only" in kinds)

    def came_from(self, conversation_id: str) -> bool:
        return conversation_id == self.conversation_id or conversation_id in self.drafted_from


class CurrentAgent(Shape):
    """A reference to an agent's saved revision."""

    revision: int
    ref: str


class DraftingContext(Shape):
    """What a model that drafts tests is told about the agent."""

    agent_model: str | None
    instructions: str
    tags: list[str]


class FrozenInputs(Shape):
    """Everything that a run uses, as it was at the start: facts, and references to the texts."""

    agent_id: str
    revision: int | None
    agent_ref: str
    agent_model: str | None = None
    """The agent's own, whatever the run's settings try in its place."""
    external: bool = False
    acting_kinds: list[ActingKind] = []
    """The kinds of test that take real actions in this run."""
    partial: bool = False
    """The run names some of the tests, or one kind."""
    settings: RunSettings
    folder: str
    tests: list[FrozenTest]

    @cached_property
    def conversation_ids(self) -> list[str]:
        return sorted({each for test in self.tests for each in (test.conversation_id, *test.drafted_from) if each})

    def test_ref(self, index: int) -> str:
        return f"{self.folder}/{index}"

    def answer_ref(self, case: int) -> str:
        """The copy of another run's answer, which this run judges again."""
        return f"{self.folder}/answers/{case}"
