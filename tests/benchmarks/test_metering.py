import sys

import pytest

from benchmarks.speed.metering import command_cost
from benchmarks.speed.work import WorkNotDone

BUSY = "import time\nheld = b'x' * 100_000_000\nwhile time.process_time() < 1: pass"


def test_a_commands_children_count_for_it(tmp_path):
    cost = command_cost(["sh", "-c", '"$0" -c "$1"; true', sys.executable, BUSY], {}, tmp_path / "output")

    assert cost.cpu_seconds >= 1
    assert cost.peak_megabytes >= 100


def test_a_command_that_fails_has_no_time(tmp_path):
    with pytest.raises(WorkNotDone, match=r"(?s)status 3.*ends:\nbroken"):
        command_cost(["sh", "-c", "echo broken >&2; exit 3"], {}, tmp_path / "output")
