from contextlib import ExitStack

import pytest

from greenroom import Greenroom
from tests import stacks
from tests.identity.issuing import AUDIENCE, FRONTEND, LoopbackIssuer


@pytest.fixture(scope="package")
def issuer():
    with LoopbackIssuer().serving() as server:
        yield server


@pytest.fixture(scope="package")
def stack(tmp_path_factory, mongo_url, models, issuer):
    """Identity lies inside the gateway, so one stack will do. It trusts an issuer and a frontend."""
    environment = stacks.variables(
        mongo_url,
        models.url,
        oidc_issuer=issuer.url,
        oidc_audience=AUDIENCE,
        oidc_organisation_claim="https://app.example/tenant.id",
        oidc_role_claim="access.roles",
        cors_origins=FRONTEND,
    )
    with stacks.in_one_process(tmp_path_factory.mktemp("identity"), environment) as own:
        yield own


@pytest.fixture
def using(stack):
    """Makes a client from a credential."""
    with ExitStack() as clients:
        yield lambda credential: clients.enter_context(Greenroom(stack.url, credential))


@pytest.fixture
def operator(using):
    return using(stacks.OPERATOR_KEY)
