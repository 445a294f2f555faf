import logging
from argparse import Namespace
from contextlib import nullcontext, suppress

import uvloop
from pymongo.errors import PyMongoError

from greenroom_cli.environment import read_settings
from greenroom_cli.errors import UsageError
from greenroom_cli.stack.home import Home
from greenroom_cli.stack.hosting import one_service, the_console, until_told_to_stop
from greenroom_cli.stack.local import listen, url_of
from greenroom_common import logs, telemetry
from greenroom_common.settings import Settings

log = logging.getLogger(__name__)


def require_keys(name: str, settings: Settings) -> None:
    if settings.local and not _belongs_to_a_local_stack(settings):
        raise UsageError(
            "GREENROOM_LOCAL_KEY lets agents reach the private network, and is only for `greenroom serve` to set. "
            "Unset it in a deployment."
        )
    required = ["session_key"] if name == "console" else ["mongo_url", "kafka_url", "internal_key"]
    if name == "gateway" and not settings.local:
        required.append("operator_key")
    if name in {"gateway", "executor", "orchestrator"}:
        required.append("secret_keys")
    if missing := [f"GREENROOM_{each.upper()}" for each in required if not getattr(settings, each)]:
        raise UsageError(f"The {name} service needs {', '.join(missing)}.")
    if settings.operator_key and settings.operator_key == settings.internal_key:
        raise UsageError("GREENROOM_OPERATOR_KEY and GREENROOM_INTERNAL_KEY must differ.")


def _belongs_to_a_local_stack(settings: Settings) -> bool:
    """The variable alone is not enough: it must be the key that a local stack made in this machine's data folder."""
    assert settings.local_key is not None
    with suppress(OSError):
        return Home(settings.data_dir).key_file.read_text().strip() == settings.local_key.get_secret_value()
    return False


def main(arguments: Namespace) -> int:
    settings, name = read_settings(), arguments.name
    require_keys(name, settings)
    if arguments.metrics_port and arguments.metrics_port == arguments.port:
        raise UsageError("--metrics-port and --port must differ: metrics are not for the public.")
    if arguments.metrics_port and name == "console":
        raise UsageError("The console has no metrics. The gateway's count what it asks.")
    logs.to_standard_error()
    telemetry.export_traces(name)

    async def serve() -> None:
        with (
            listen(arguments.host, arguments.port) as listener,
            nullcontext() if arguments.metrics_port is None else listen(arguments.host, arguments.metrics_port) as own,
        ):
            async with (
                the_console(settings, listener) if name == "console" else one_service(name, settings, listener, own)
            ):
                log.info("The %s service is listening on %s", name, url_of(listener))
                await until_told_to_stop()

    try:
        uvloop.run(serve())
    except PyMongoError as error:
        raise UsageError(f"The {name} service cannot reach MongoDB: {error}") from None
    return 0
