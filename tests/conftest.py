import signal

import pytest

from tests import stacks
from tests.servers import kafka_server, mongo_server

# A shell starts background jobs with SIGINT ignored, and the commands that tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def mongo_url(tmp_path_factory):
    with mongo_server(tmp_path_factory.mktemp("mongo")) as url:
        yield url


@pytest.fixture(scope="session")
def kafka_url(tmp_path_factory):
    with kafka_server(tmp_path_factory.mktemp("kafka")) as url:
        yield url


@pytest.fixture(scope="session")
def models():
    with stacks.Models().serving() as server:
        yield server


@pytest.fixture
def model(models):
    return models.new()


@pytest.fixture(scope="session")
def search_provider():
    with stacks.SearchProvider().serving() as server:
        yield server


@pytest.fixture(scope="session")
def local_stack(tmp_path_factory, mongo_url, models, search_provider):
    environment = stacks.variables(mongo_url, models.url, search_url=search_provider.url)
    with stacks.in_one_process(tmp_path_factory.mktemp("local"), environment) as stack:
        yield stack


@pytest.fixture(scope="session")
def kafka_stack(tmp_path_factory, mongo_url, kafka_url, models, search_provider):
    environment = stacks.variables(mongo_url, models.url, kafka_url=kafka_url, search_url=search_provider.url)
    with stacks.in_separate_processes(tmp_path_factory.mktemp("services"), environment) as stack:
        yield stack


@pytest.fixture(params=["local", "kafka"])
def stack(request):
    """A test that uses this, or `team`, runs on both stacks."""
    return request.getfixturevalue(f"{request.param}_stack")


@pytest.fixture
def team(stack, model):
    with stack.team(model) as own:
        yield own


@pytest.fixture
def local_team(local_stack, model):
    """For rules that lie inside one service, where the bus makes no difference."""
    with local_stack.team(model) as own:
        yield own
