import pytest

from benchmarks.chaos.cluster import running_cluster
from benchmarks.chaos.outside import Outside


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with running_cluster(tmp_path_factory.mktemp("cluster"), Outside(seed=1, latency=0.4), lease_seconds=6) as running:
        yield running
