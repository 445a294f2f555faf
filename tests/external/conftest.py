import pytest

from tests.external.bots import Bot
from tests.support import loopback_server


@pytest.fixture
def bot():
    own = Bot()
    with loopback_server(own.app()) as own.url:
        yield own


@pytest.fixture
def ask(local_team):
    """Runs one test against an endpoint, and returns its result."""

    def one(endpoint, test, tools=(), **settings):
        [result] = local_team.run(local_team.agent(test, endpoint=endpoint, tools=list(tools)), settings=settings)
        return result

    return one
