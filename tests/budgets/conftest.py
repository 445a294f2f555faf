import pytest

from tests.cli.conftest import greenroom, run  # noqa: F401
from tests.common.conftest import database  # noqa: F401
from tests.sandbox.conftest import shop, shop_servers  # noqa: F401


@pytest.fixture
def model(models):
    """Each of its calls costs 0.1."""
    return models.new(priced=True)
