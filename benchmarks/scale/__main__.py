"""Times each feature on a local stack of its own, at its usual size and then at ten times that.

python -m benchmarks.scale [--only NAME]

A time is the median of up to five. The memory is the most that the server had meanwhile, without MongoDB.
"""

import argparse
from collections.abc import Callable, Iterator
from typing import NamedTuple

from benchmarks.scale import conversations, files, first_visit, history, organisation, results, saved_tests, watchers
from benchmarks.scale.measuring import Reading
from benchmarks.scale.stage import Stage, staged


class Feature(NamedTuple):
    measure: Callable[[Stage, int], Iterator[Reading]]
    usual: int
    unit: str
    cold: bool = False
    """Each size has a new stack."""


FEATURES = {
    "tests": Feature(saved_tests.many_tests, 200, "saved tests"),
    "first-visit": Feature(first_visit.first_pages, 200, "saved tests, just after a start", cold=True),
    "long-tests": Feature(saved_tests.long_tests, 10, "messages a test"),
    "knowledge": Feature(saved_tests.much_knowledge, 1000, "knowledge documents"),
    "files": Feature(files.import_and_export, 200, "tests in a file"),
    "same-question": Feature(files.same_question, 200, "tests that ask the same"),
    "conversations": Feature(conversations.many_conversations, 1000, "conversations"),
    "compare": Feature(results.two_runs, 200, "tests a run"),
    "watchers": Feature(watchers.many_watchers, 20, "watchers"),
    "history": Feature(history.long_history, 1000, "runs of history"),
    "rebuild": Feature(history.rebuild, 1000, "runs in the log"),
    "delete": Feature(history.deletion, 50, "runs of an agent"),
    "organisation": Feature(organisation.a_months_use, 1000, "cases of an organisation"),
}


def readings(feature: Feature) -> Iterator[list[Reading]]:
    sizes = [feature.usual, feature.usual * 10]
    for together in [[size] for size in sizes] if feature.cold else [sizes]:
        with staged() as stage:
            yield from (list(feature.measure(stage, size)) for size in together)


def rows(feature: Feature) -> Iterator[str]:
    small, large = readings(feature)
    yield f"| **{feature.usual:,} and {feature.usual * 10:,} {feature.unit}** | | | | | |"
    for usual, tenfold in zip(small, large, strict=True):
        yield (
            f"| {usual.action} | {usual.interface} | {usual.seconds * 1000:,.0f} ms | {tenfold.seconds * 1000:,.0f} ms "
            f"| {tenfold.seconds / usual.seconds:.1f} | {usual.megabytes:.0f}, then {tenfold.megabytes:.0f} MB |"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--only", choices=FEATURES, action="append", help="may be repeated")
    names = parser.parse_args().only or FEATURES
    print("| feature | interface | usual | ten times | ratio | server memory |", "| --- " * 6 + "|", sep="\n")
    for name in names:
        print(*rows(FEATURES[name]), sep="\n", flush=True)


if __name__ == "__main__":
    main()
