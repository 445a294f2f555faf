import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from benchmarks.speed import isolation
from benchmarks.speed.peers.timing import Peer, time_a_peer

ROOT = Path(__file__).parents[2]


def bench(folder, *workloads, options=(), **variables):
    small = ["--rounds=1", "--scale=0.005", f"--json={folder / 'report.json'}", *options, "--only", *workloads]
    ended = subprocess.run(
        [sys.executable, "-m", "benchmarks.speed", *small],
        cwd=ROOT,
        env={**os.environ, **variables},
        capture_output=True,
        text=True,
    )
    assert ended.returncode == 0, ended.stderr
    return ended.stdout, json.loads((folder / "report.json").read_text())


def test_it_reports_a_local_stacks_work_and_processes_whatever_the_users_settings(tmp_path):
    tables, report = bench(tmp_path, "simulations", "preview", options=["--no-peers"], GREENROOM_MONGO_URL="nonsense")

    assert [(each["workload"], each["run"], each["calls"]) for each in report["figures"]] == [
        ("simulations", "first run", 130),
        ("simulations", "later run", 130),
        ("preview", "first run", 20),
        ("preview", "later run", 20),
    ]
    assert report["figures"][0]["processes"].keys() == {"serve", "mongod", "client"}
    assert "| 10 simulations, running local stack | first run |" in tables


@pytest.mark.skipif(isolation.isolated(), reason="the tests themselves are in such a namespace")
def test_where_no_namespace_can_be_made_the_peers_are_not_run_and_it_says_so(tmp_path):
    unshare = tmp_path / "unshare"
    unshare.write_text("#!/bin/sh\necho 'Operation not permitted' >&2\nexit 1\n")
    unshare.chmod(0o700)

    tables, report = bench(tmp_path, "replays-cold", PATH=f"{tmp_path}{os.pathsep}{os.environ['PATH']}")

    assert "The peers are not run" in tables
    assert "Operation not permitted" in tables
    assert [(each["tool"], each["standing"]["status"]) for each in report["figures"]] == [
        ("Greenroom", "not compared")
    ] * 2


@pytest.mark.skipif(isolation.isolated(), reason="the tests themselves are in such a namespace")
def test_a_peer_is_refused_outside_the_namespace(tmp_path):
    with pytest.raises(RuntimeError, match="nothing but loopback"):
        next(time_a_peer(Peer("A peer", prepare=None), [], tmp_path, model=None))
