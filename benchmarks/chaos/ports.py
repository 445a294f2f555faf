"""Ports for servers that restart.

They lie below the range that the system gives to outgoing connections, one of which could otherwise take a
server's port while it is down.
"""

import random
import socket
from collections.abc import Iterator
from contextlib import suppress


def lasting_ports() -> Iterator[int]:
    for port in range(random.randrange(10_000, 30_000, 100), 32_000):
        with suppress(OSError):
            socket.create_server(("127.0.0.1", port)).close()
            yield port
