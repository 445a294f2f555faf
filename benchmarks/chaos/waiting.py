import time
from collections.abc import Callable

from greenroom import Unavailable

PATIENCE = 180


def wait_for[Found](condition: Callable[[], Found | None], what: str) -> Found:
    """Returns the condition's first true value."""
    deadline = time.monotonic() + PATIENCE
    while not (found := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"Waited {PATIENCE} s for {what}")
        time.sleep(0.2)
    return found


def patiently[Found](request: Callable[[], Found]) -> Found:
    """Asks again while the stack says that it is unavailable. Any other refusal is a failure."""
    deadline = time.monotonic() + PATIENCE
    while True:
        try:
            return request()
        except Unavailable:
            if time.monotonic() > deadline:
                raise
