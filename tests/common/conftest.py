import secrets
from datetime import timedelta

import pytest

from greenroom_common import clock
from greenroom_common.storage import mongo


@pytest.fixture
async def database(mongo_url):
    own = mongo.connect(mongo_url, f"test-{secrets.token_hex(4)}")
    yield own
    await own.client.drop_database(own.name)
    own.client.close()


@pytest.fixture
def let_pass(monkeypatch):
    """Moves the clock forward by so many seconds."""

    def forward(seconds):
        before = clock.now
        monkeypatch.setattr(clock, "now", lambda: before() + timedelta(seconds=seconds))

    return forward
