"""What the benchmarks share: the scripted model and a stack, each in processes of its own."""

import os
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from statistics import median

from greenroom import Greenroom, Message, ReplayTest
from greenroom_cli.programs.child import child, free_port
from greenroom_cli.stack.home import Home

FAILING_MARK = "[expected to fail]"


@contextmanager
def scratch() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="greenroom-bench-") as folder:
        yield Path(folder)


@contextmanager
def model_server(folder: Path, module: str, *options: str) -> Iterator[str]:
    port = free_port()
    command = [sys.executable, "-m", module, f"--port={port}", *options]
    with child(command, folder / "model.log", {"PYTHONUNBUFFERED": "1"}) as server:
        server.wait_until(lambda: "Running on" in server.log.read_text(), 30)
        yield f"http://127.0.0.1:{port}/v1"


def scripted_model(folder: Path, latency_ms: float = 0) -> AbstractContextManager[str]:
    return model_server(folder, "benchmarks.scripted_model", f"--latency-ms={latency_ms}", f"--fail-on={FAILING_MARK}")


def environment(folder: Path, model_url: str) -> dict[str, str]:
    return {
        "OPENAI_BASE_URL": model_url,
        "OPENAI_API_KEY": "scripted",
        "GREENROOM_JUDGE_MODEL": "scripted",
        "GREENROOM_DATA_DIR": os.fspath(folder / "data"),
        "GREENROOM_MAX_REPLAY_TESTS": "50000",
        "GREENROOM_MAX_SIMULATION_TESTS": "50000",
    }


@contextmanager
def served_stack(variables: Mapping[str, str], *, kafka: bool) -> Iterator[Greenroom]:
    home = Home(Path(variables["GREENROOM_DATA_DIR"]))
    command = [sys.executable, "-m", "greenroom_cli", "serve", "--port=0", *(["--kafka"] if kafka else [])]
    with child(command, home.folder / "serve.log", variables) as server:
        server.wait_until(home.announced, 600)
        announced = home.announced()
        assert announced is not None
        with Greenroom(announced.url, home.key().get_secret_value()) as client:
            yield client


def should_fail(number: int) -> bool:
    return number % 10 == 9


def replay_tests(count: int, salt: str) -> list[ReplayTest]:
    """One message and three requirements each, no two alike. Every tenth fails."""
    return [
        ReplayTest(
            id=f"t{n}",
            conversation=[
                Message(role="customer", text=f"When can I collect order {salt}-{n}? {FAILING_MARK * should_fail(n)}")
            ],
            expectation=f"Mentions order {n} of batch {salt}. Gives the Saturday hours. Stays polite.",
        )
        for n in range(count)
    ]


def timed(action: Callable[[], object], times: int = 1) -> float:
    """The median, in seconds."""
    took = []
    for _ in range(times):
        started = time.perf_counter()
        action()
        took.append(time.perf_counter() - started)
    return median(took)
