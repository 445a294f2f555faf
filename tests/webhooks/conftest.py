import pytest

from tests.webhooks.receiving import Receiver


@pytest.fixture
def receiver():
    with Receiver().serving() as server:
        yield server
