"""A process for each service, as in a deployment."""

import json
import secrets
import socket
import sys
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

from greenroom_cli.programs.child import Child, child, free_ports
from greenroom_cli.stack.services import SERVICES

START_SECONDS = 120


class ServiceProcesses:
    def __init__(self, logs: Path, environment: Mapping[str, str], host: str, gateway_port: int) -> None:
        self._logs = logs
        ports = [port for port in free_ports(len(SERVICES) + 1) if port != gateway_port]
        self._addresses = {name: ("127.0.0.1", port) for name, port in zip(SERVICES, ports, strict=False)}
        self._addresses["gateway"] = (host, gateway_port)
        urls = {name: f"http://{address}:{port}" for name, (address, port) in self._addresses.items()}
        self.environment = {
            "GREENROOM_INTERNAL_KEY": secrets.token_urlsafe(32),
            "GREENROOM_SERVICE_URLS": json.dumps(urls),
            **environment,
        }
        self.children: dict[str, Child] = {}

    @contextmanager
    def running(self) -> Iterator[None]:
        with ExitStack() as self._stack:
            self.start(*SERVICES)
            try:
                yield
            finally:
                for process in self.children.values():
                    process.terminate()  # all at once, so that they drain side by side

    def start(self, *names: str) -> None:
        """Starts these services, or starts them again, and waits until they answer."""
        for name in names:
            command = service_command(name, *self._addresses[name])
            log = self._logs / f"{name}.log"
            self.children[name] = self._stack.enter_context(child(command, log, self.environment))
        for name in names:
            self.children[name].wait_until(partial(answers, self._addresses[name]), START_SECONDS)


def service_command(name: str, host: str, port: int) -> list[str]:
    return [sys.executable, "-m", "greenroom_cli", "service", name, f"--host={host}", f"--port={port}"]


def answers(address: tuple[str, int]) -> bool:
    try:
        with socket.create_connection(address, timeout=1) as connection:
            connection.sendall(b"GET /healthz HTTP/1.0\r\n\r\n")
            return b" 200 " in connection.recv(64)
    except OSError:
        return False
