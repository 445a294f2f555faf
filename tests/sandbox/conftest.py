import pytest

from tests.sandbox.shop import Shop


@pytest.fixture(scope="package")
def shop_servers():
    with Shop().serving() as servers:
        yield servers


@pytest.fixture
def shop(shop_servers):
    shop_servers.reset()
    yield shop_servers
    shop_servers.gate.open()


@pytest.fixture
def search(search_provider):
    search_provider.arrived.clear()
    return search_provider
