"""The console's first pages after a start, in a new browser."""

import time
from collections.abc import Iterator

from benchmarks.harness import replay_tests
from benchmarks.scale.measuring import Reading
from benchmarks.scale.stage import Stage, shows

SECONDS_TO_CLICK = 1


def first_pages(stage: Stage, count: int) -> Iterator[Reading]:
    agent, page = stage.agent("Visited", replay_tests(count, "first")), stage.new_tab()
    yield stage.time("sign in and see the agents", "console", lambda: shows(stage.signed_in(page), "/", "Visited"), 1)
    time.sleep(SECONDS_TO_CLICK)
    yield stage.time("then the tests", "console", lambda: shows(page, f"/agents/{agent}/tests", "-49?"), 1)
