"""Saving many tests at once: matched by id, then by text."""

import re
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Mapping, Sequence

from greenroom_catalog.domain import record as rules
from greenroom_catalog.domain.freezing import text_key, with_ids
from greenroom_catalog.domain.record import AgentRecord, TestEntry, TestLimits
from greenroom_common.api.tests import TestDefinition
from greenroom_common.digests import digest

# Two ids that people chose are two tests, whatever they ask. An id that we gave can yield to a chosen one.
GIVEN_BY_US = re.compile(r"test_([0-9a-f]{12}){1,2}(-\d+)?x*")

_OPTIONAL_FIELDS = ("tags", "mocks", "tool_checks")

type Entering = Callable[[TestDefinition], TestEntry]


def import_tests(
    record: AgentRecord,
    tests: Sequence[TestDefinition],
    matches: Sequence[TestEntry | None],
    enter: Entering,
    limits: TestLimits,
    *,
    prune: bool,
) -> tuple[AgentRecord, list[str]]:
    """Returns the record, and the id that each test got."""
    taken = {entry.id for entry in record.tests} | {test.id for test in tests if test.id}
    ids = []
    for test, named, match in zip(tests, with_ids(tests), matches, strict=True):
        fresh = named.id or ""
        while not (test.id or match) and fresh in taken:
            fresh += "x"
        ids.append(test.id or (match.id if match else fresh))
        taken.add(ids[-1])
    entries = [enter(test.model_copy(update={"id": test_id})) for test, test_id in zip(tests, ids, strict=True)]
    replaced = {
        match.id: rules.next_version(match, entry) for match, entry in zip(matches, entries, strict=True) if match
    }
    gone = [entry for entry in record.tests if prune and entry.id not in replaced]
    kept = [replaced.get(entry.id, entry) for entry in record.tests if not prune or entry.id in replaced]
    new = [entry for match, entry in zip(matches, entries, strict=True) if match is None]
    imported = rules.with_new_tests(rules.remembering(record, gone).model_copy(update={"tests": kept}), new)
    # A test that is matched by its id can change its kind, so a count can grow without any new test.
    before, after = (Counter(entry.kind for entry in each.tests) for each in (record, imported))
    rules.require_within_limits(after.elements(), limits, grown=after - before)
    return imported, ids


def contested(record: AgentRecord, tests: Sequence[TestDefinition]) -> list[TestEntry]:
    """The saved tests that their text alone cannot pair with one of these."""
    saved, given = Counter(entry.text_key for entry in record.tests), Counter(map(text_key, tests))
    return [entry for entry in record.tests if saved[entry.text_key] * given[entry.text_key] > 1]


def match_tests(
    record: AgentRecord, tests: Sequence[TestDefinition], core_keys: Mapping[str, str]
) -> list[TestEntry | None]:
    """For each test, the saved one that it replaces. `core_keys` are those of the contested tests, by id."""
    unclaimed = {entry.id: entry for entry in record.tests}
    matches = [unclaimed.pop(test.id or "", None) for test in tests]
    # Several tests may ask the same, so those that are most alike find each other first.
    for key_of, saved_keys in (
        (content_key, {entry.id: entry.content_key for entry in record.tests}),
        (core_key, core_keys),
        (text_key, {entry.id: entry.text_key for entry in record.tests}),
    ):
        for_any, for_named = defaultdict[str, deque[str]](deque), defaultdict[str, deque[str]](deque)
        for test_id, key in saved_keys.items():
            for_any[key].append(test_id)
            if GIVEN_BY_US.fullmatch(test_id):
                for_named[key].append(test_id)
        for index, test in enumerate(tests):
            if matches[index] is None and unclaimed and saved_keys:
                candidates = (for_named if test.id else for_any)[key_of(test)]
                while candidates and matches[index] is None:
                    matches[index] = unclaimed.pop(candidates.popleft(), None)
    return matches


def content_key(test: TestDefinition) -> str:
    return digest(test.model_dump_json(exclude={"id"}, exclude_defaults=True))


def core_key(test: TestDefinition) -> str:
    """Equal for tests that differ only in what a sheet may leave out."""
    return digest(test.model_dump_json(exclude={"id", *_OPTIONAL_FIELDS}, exclude_defaults=True))


def unmentioned_fields(tests: Sequence[TestDefinition]) -> list[str]:
    """A sheet without one of these columns does not mean to empty it."""
    return [name for name in _OPTIONAL_FIELDS if not any(getattr(test, name) for test in tests)]
