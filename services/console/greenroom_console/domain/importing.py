from collections.abc import Sequence

from greenroom_common.api.tests import ReplayTest, SavedTest, TestDefinition

_EXTRAS = ("tags", "mocks", "tool_checks")


def keeping_extras(given: Sequence[TestDefinition], saved: Sequence[SavedTest]) -> list[TestDefinition]:
    """An import replaces a test whole, but a sheet without these columns does not mean to empty them."""
    unmentioned = [name for name in _EXTRAS if not any(getattr(test, name) for test in given)]
    by_id = {test.id: test.definition for test in saved}
    by_text = {_asked(test.definition): test.definition for test in saved}

    def completed(test: TestDefinition) -> TestDefinition:
        before = by_id.get(test.id or "") or by_text.get(_asked(test))
        return test.model_copy(update={name: getattr(before, name) for name in unmentioned}) if before else test

    return [completed(test) for test in given]


def _asked(test: TestDefinition) -> object:
    return tuple(test.conversation) if isinstance(test, ReplayTest) else test.name
