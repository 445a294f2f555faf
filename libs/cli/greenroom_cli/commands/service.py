import logging
from argparse import Namespace

import uvloop
from aiokafka.errors import KafkaError
from pymongo.errors import PyMongoError

from greenroom_cli.environment import read_settings
from greenroom_cli.errors import UsageError
from greenroom_cli.stack.hosting import one_service, until_told_to_stop
from greenroom_cli.stack.local import listen, url_of
from greenroom_common import logs, telemetry

log = logging.getLogger(__name__)


def main(arguments: Namespace) -> int:
    settings, name = read_settings(), arguments.name
    required = ["mongo_url", "kafka_url", "internal_key"]
    if name == "gateway" and not settings.local:
        required.append("operator_key")
    if name in {"gateway", "executor"}:
        required.append("secret_keys")
    if missing := [f"GREENROOM_{each.upper()}" for each in required if not getattr(settings, each)]:
        raise UsageError(f"The {name} service needs {', '.join(missing)}.")
    logs.to_standard_error()
    telemetry.export_traces(name)

    async def serve() -> None:
        with listen(arguments.host, arguments.port) as listener:
            async with one_service(name, settings, listener):
                log.info("The %s service is listening on %s", name, url_of(listener))
                await until_told_to_stop()

    try:
        uvloop.run(serve())
    except (PyMongoError, KafkaError) as error:
        raise UsageError(f"The {name} service cannot reach MongoDB or Kafka: {error}") from None
    return 0
