from typing import Annotated

from pydantic import Field

from greenroom_common.api.agents import AgentConfig, AgentSummary
from greenroom_common.api.base import Shape
from greenroom_common.api.runs import MOST_CASES
from greenroom_common.api.tests import TestDefinition


class TestImport(Shape):
    """Saved all together or not at all. A test replaces the one with its `id`, or else the one that asks the same."""

    tests: Annotated[list[TestDefinition], Field(max_length=MOST_CASES)]
    prune: bool = False
    """Deletes the saved tests that are not among these."""
    keep_unmentioned: bool = False
    """If none of these tests has any `tags`, the saved ones stay. So it is with `mocks`, and with `tool_checks`."""


class SuitePush(TestImport):
    agent: AgentConfig
    """Revises the agent of this name, or creates it."""


class Imported(Shape):
    agent: AgentSummary
    revised: bool
    created: list[str]
    updated: list[str]
    unchanged: list[str]
    deleted: list[str]
