"""What a run takes from the catalog, and how a test is parted between the executor and the judge."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from greenroom_catalog.domain.record import AgentRecord, TestEntry
from greenroom_common.api.problems import Invalid
from greenroom_common.api.runs import MOST_CASES
from greenroom_common.api.tests import Persona, ReplayTest, SimulationTest, TestDefinition, TestKind
from greenroom_common.digests import digest
from greenroom_common.messages.documents import Rubric, Script
from greenroom_common.messages.inputs import FrozenTest


@dataclass(frozen=True, slots=True)
class Halves:
    facts: FrozenTest
    script: bytes
    rubric: bytes


def part(
    test: TestDefinition, version: int | None, conversation_id: str | None = None, drafted_from: Sequence[str] = ()
) -> Halves:
    assert test.id is not None
    shared = {"mocks": test.mocks, "checked_tools": sorted({tool for each in test.tool_checks for tool in each.tools})}
    if isinstance(test, ReplayTest):
        for_executor = Script(conversation=test.conversation, **shared)
        for_judge = Rubric(expectation=test.expectation, tool_checks=test.tool_checks)
    else:
        persona = Persona(**{field: getattr(test, field) for field in Persona.model_fields})
        for_executor = Script(persona=persona, allow_read_only=test.allow_read_only, **shared)
        for_judge = Rubric(expectation=test.criteria, tool_checks=test.tool_checks, name=test.name)
    # Without defaults, so that a field that is added later changes no fingerprint.
    script, rubric = (half.model_dump_json(exclude_defaults=True).encode() for half in (for_executor, for_judge))
    facts = FrozenTest(
        id=test.id,
        version=version,
        fingerprint=digest(script, for_judge.model_dump_json(exclude_defaults=True, exclude={"name"})),
        kind=test.kind,
        tags=test.tags,
        size=len(script) + len(rubric),
        conversation_id=conversation_id,
        drafted_from=drafted_from,
        allow_read_only=isinstance(test, SimulationTest) and test.allow_read_only,
    )
    return Halves(facts, script, rubric)


def part_brought(record: AgentRecord, tests: Sequence[TestDefinition], drafted_from: Sequence[str]) -> list[Halves]:
    """One with the id or the messages of a test that came from conversations is a copy of that test."""
    by_id = {entry.id: entry.conversation_ids for entry in record.tests}
    by_text = defaultdict[str, list[str]](list)
    for entry in record.tests:
        by_text[entry.text_key] += entry.conversation_ids
    return [
        part(test, None, None, sorted({*drafted_from, *by_id.get(test.id or "", ()), *by_text[text_key(test)]}))
        for test in tests
    ]


def choose_saved(record: AgentRecord, ids: Sequence[str] | None, kind: TestKind | None) -> list[TestEntry]:
    chosen = _chooser([test.id for test in record.tests], ids)
    return [test for test in record.tests if test.id in chosen and kind in {None, test.kind}]


def choose_brought(
    tests: Sequence[TestDefinition], ids: Sequence[str] | None, kind: TestKind | None
) -> list[TestDefinition]:
    named = with_ids(tests)
    chosen = _chooser([test.id or "" for test in named], ids)
    return [test for test in named if test.id in chosen and kind in {None, test.kind}]


def require_runnable(tests: int, repeats: int) -> None:
    if not tests:
        raise Invalid.field("tests", "There is no test to run", 1)
    if tests * repeats > MOST_CASES:
        message = f"A run has at most {MOST_CASES} cases, and {tests} tests make {tests * repeats}"
        raise Invalid.field("settings.repeats", message, MOST_CASES)


def text_key(test: TestDefinition) -> str:
    """What makes two tests without ids the same test: what the customer says, or a simulation's name."""
    if not isinstance(test, ReplayTest):
        return digest(test.name)
    return digest(*(part for message in test.conversation for part in (message.role, message.text)))


def with_ids(tests: Sequence[TestDefinition]) -> list[TestDefinition]:
    """Gives each test that has no id one that stays the same from run to run."""
    taken: set[str] = set()
    for index, test in enumerate(tests):
        if test.id in taken:
            raise Invalid.field(f"tests[{index}].id", f"Two tests have the id {test.id!r}")
        if test.id:
            taken.add(test.id)
    keys = [None if test.id else text_key(test) for test in tests]
    sharing, seen = Counter(keys), Counter[str]()
    named = []
    for test, key in zip(tests, keys, strict=True):
        if key:
            # Tests that ask the same are told apart by their content, so reordering them changes no id.
            content = (
                key if sharing[key] == 1 else digest(test.model_dump_json(exclude={"tags"}, exclude_defaults=True))
            )
            name = f"test_{content[:12]}"
            seen[name] += 1 + (name in taken and not seen[name])
            test = test.model_copy(update={"id": name if seen[name] == 1 else f"{name}-{seen[name]}"})
        named.append(test)
    return named


def _chooser(known: Sequence[str], wanted: Sequence[str] | None) -> set[str]:
    present = set(known)
    for index, test_id in enumerate(wanted or ()):
        if test_id not in present:
            raise Invalid.field(f"test_ids[{index}]", f"There is no test {test_id!r}")
    return present if wanted is None else set(wanted)
