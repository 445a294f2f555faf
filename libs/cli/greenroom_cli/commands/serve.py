import shlex
import signal
import socket
import time
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from importlib import import_module

from greenroom_cli.environment import read_settings
from greenroom_cli.errors import UsageError
from greenroom_cli.programs.kafka import kafka
from greenroom_cli.stack.access import NO_MODEL
from greenroom_cli.stack.home import Home
from greenroom_cli.stack.local import listen, local_stack, url_of, with_storage
from greenroom_cli.stack.processes import ServiceProcesses
from greenroom_cli.terminal import say
from greenroom_common import logs, telemetry
from greenroom_common.settings import Settings
from greenroom_console.seals import sign_in_link


def main(arguments: Namespace) -> int:
    return serve(read_settings(), arguments.host, arguments.port, on_kafka=arguments.kafka)


def serve(settings: Settings, host: str, port: int, *, on_kafka: bool = False) -> int:
    home = Home(settings.data_dir)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    logs.to_standard_error()
    telemetry.export_traces("local")
    with suppress(KeyboardInterrupt), home.owning() as owner:
        if not owner:
            where = f", at {served.url}" if (served := home.announced()) else ""
            raise UsageError(f"Another greenroom command is using {home.folder}{where}.")
        stack = _on_kafka if on_kafka else _in_this_process
        listener = listen(host, port)
        url = url_of(listener)
        with listener, stack(home, settings, listener) as look_after:
            home.announce(url, settings)
            say(f"Greenroom is serving at {url}, with its API described at {url}/openapi.json")
            link = sign_in_link(url, settings.model_copy(update={"local_key": home.key()}))
            say(f"Open the console with this link, which works for an hour: {link}")
            say(f"For the key: export GREENROOM_API_KEY=$(cat {shlex.quote(str(home.key_file))})")
            if not settings.has_model_endpoint:
                say(NO_MODEL)
            while True:
                time.sleep(1)
                look_after()
    return 0


@contextmanager
def _in_this_process(home: Home, settings: Settings, listener: socket.socket) -> Iterator[Callable[[], None]]:
    with local_stack(home, settings, listener):
        import_module("greenroom_console.main")  # now, so that the first page does not wait for it
        yield lambda: None


@contextmanager
def _on_kafka(home: Home, settings: Settings, listener: socket.socket) -> Iterator[Callable[[], None]]:
    host, port = listener.getsockname()[:2]
    with ExitStack() as stack:
        settings = stack.enter_context(with_storage(home, settings))
        assert settings.mongo_url and settings.local_key
        environment = {
            "GREENROOM_MONGO_URL": settings.mongo_url.get_secret_value(),
            "GREENROOM_KAFKA_URL": settings.kafka_url or stack.enter_context(kafka(home.folder / "kafka")),
            "GREENROOM_LOCAL_KEY": settings.local_key.get_secret_value(),
            "GREENROOM_SECRET_KEYS": ",".join(key.get_secret_value() for key in settings.secret_keys),
            "GREENROOM_DRAIN_SECONDS": str(settings.drain_seconds),
        }
        listener.close()  # the gateway's process takes the port over
        services = ServiceProcesses(home.folder / "logs", environment, host, port)
        stack.enter_context(services.running())
        say(f"Kafka is at {environment['GREENROOM_KAFKA_URL']}, and the logs are in {home.folder / 'logs'}")

        def restart_the_dead() -> None:
            if dead := [name for name, process in services.children.items() if not process.alive]:
                say(f"Starting again: {', '.join(dead)}")
                services.start(*dead)

        yield restart_the_dead
