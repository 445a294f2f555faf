import secrets

import pytest
from pydantic import ValidationError

from greenroom_cli.commands.service import require_keys
from greenroom_cli.errors import UsageError
from greenroom_cli.stack.home import Home
from greenroom_cli.stack.services import SERVICES
from greenroom_common.api.secrets import NewSecret
from greenroom_common.settings import Settings
from greenroom_common.storage import mongo
from greenroom_common.storage.secrets import SecretStore
from tests.cli.commands import Shell
from tests.identity.operations import ORIGIN

COMPLETE = {
    "mongo_url": "never connected to",
    "kafka_url": "never connected to",
    "internal_key": "i" * 32,
    "operator_key": "o" * 32,
    "secret_keys": "s" * 32,
}


@pytest.mark.parametrize(
    ("service", "key"),
    [
        *((service, "internal_key") for service in SERVICES),
        ("gateway", "operator_key"),
        ("gateway", "secret_keys"),
        ("executor", "secret_keys"),
    ],
)
def test_a_service_refuses_to_start_without_its_keys(service, key):
    require_keys(service, Settings(**COMPLETE))
    with pytest.raises(UsageError, match=f"GREENROOM_{key.upper()}"):
        require_keys(service, Settings(**{name: value for name, value in COMPLETE.items() if name != key}))


def test_the_command_names_every_missing_key(tmp_path):
    ended = Shell(tmp_path).run("service", "gateway", "--port=0")
    assert ended.status != 0
    assert all(f"GREENROOM_{name.upper()}" in ended.err for name in COMPLETE)


def test_the_services_key_is_not_also_the_operators():
    with pytest.raises(UsageError, match="must differ"):
        require_keys("gateway", Settings(**COMPLETE | {"operator_key": COMPLETE["internal_key"]}))


@pytest.mark.parametrize("service", SERVICES)
def test_a_variable_alone_cannot_make_a_deployed_service_local(service, tmp_path):
    with pytest.raises(UsageError, match="GREENROOM_LOCAL_KEY"):
        require_keys(service, Settings(**COMPLETE, data_dir=tmp_path, local_key="l" * 32))
    require_keys(service, Settings(**COMPLETE, data_dir=tmp_path, local_key=Home(tmp_path).key()))


@pytest.mark.parametrize(
    "unsafe",
    [
        {"operator_key": "short"},
        {"oidc_issuer": "https://id.example"},
        {"oidc_issuer": "http://id.example", "oidc_audience": "greenroom"},
        {"cors_origins": "*"},
    ],
)
def test_an_unsafe_setting_is_refused(unsafe):
    with pytest.raises(ValidationError):
        Settings(**unsafe)


async def test_after_a_rotation_the_old_key_is_not_needed_and_what_no_key_opens_is_kept(mongo_url):
    database = mongo.connect(mongo_url, f"test-{secrets.token_hex(4)}")

    def store(*letters):
        return SecretStore(database, Settings(secret_keys=[letter * 32 for letter in letters]))

    for organisation, key in [("one", "a"), ("two", "a"), ("lost", "z")]:
        await store(key).put(organisation, "TOKEN", NewSecret(origin=ORIGIN, value=organisation))
    first, second = await store("b", "a").rotate(), await store("b", "a").rotate()

    assert (first.reencrypted, first.remaining, second.reencrypted) == (2, 1, 0)
    for organisation, key in [("one", "b"), ("two", "b"), ("lost", "z")]:
        assert await store(key).reveal(organisation, [("TOKEN", ORIGIN)]) == {("TOKEN", ORIGIN): organisation}
    database.client.close()


def test_the_operator_starts_a_rotation(operator):
    assert operator.rotate_secrets().remaining == 0
