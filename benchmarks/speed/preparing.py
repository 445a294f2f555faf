"""What must happen before anything is timed: downloads, and then leaving the network."""

import os
import sys
from collections.abc import Sequence

from benchmarks import harness
from benchmarks.speed import isolation
from benchmarks.speed.peers import installing
from benchmarks.speed.workloads import Workload
from greenroom_cli.programs import kafka
from greenroom_cli.programs.cache import cache_folder
from greenroom_cli.programs.maven import java
from greenroom_cli.programs.mongod import mongod

_SETTINGS_OF_THE_TOOLS = ("GREENROOM_", "OPENAI_", "OTEL_", "PROMPTFOO_", "DEEPEVAL_", "CONFIDENT_")


def prepare(workloads: Sequence[Workload], *, with_peers: bool) -> str | None:
    """Starts this command again in a network namespace, or returns why none can be made."""
    obstacle = None
    if isolation.isolated():
        isolation.bring_up_loopback()
    else:
        obstacle = isolation.obstacle()
        _download(workloads, with_peers and obstacle is None)
        if obstacle is None:
            isolation.start_again_inside(sys.orig_argv[1:])
    _forget_the_users_settings()
    return obstacle


def _download(workloads: Sequence[Workload], with_peers: bool) -> None:
    if with_peers:
        installing.node()
        installing.promptfoo()
        installing.deepeval_python()
    # The servers are fetched at their first start.
    with harness.scratch() as folder:
        if any(workload.action not in {"help", "check"} for workload in workloads):
            with mongod(folder / "mongo"):
                pass
        if any(workload.place == "kafka" for workload in workloads):
            java()
            if not (cache_folder() / f"kafka-{kafka.VERSION}" / ".complete").exists():
                with kafka.kafka(folder / "kafka"):
                    pass


def _forget_the_users_settings() -> None:
    """They could point a stack at a real database or model, or a tool at a proxy."""
    cache = cache_folder()
    for name in list(os.environ):
        if name.startswith(_SETTINGS_OF_THE_TOOLS) or name.upper().endswith("_PROXY"):
            del os.environ[name]
    os.environ["GREENROOM_CACHE_DIR"] = str(cache)
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or each command might compile its libraries again
