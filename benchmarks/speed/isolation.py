"""A network namespace with nothing but loopback. promptfoo tries to report its use even when told not to."""

import fcntl
import os
import socket
import struct
import subprocess
import sys
from collections.abc import Sequence
from typing import NoReturn

_UNSHARED_PYTHON = ("unshare", "--map-root-user", "--net", sys.executable)
_GET_FLAGS, _SET_FLAGS, _UP = 0x8913, 0x8914, 0x1
_INTERFACE_REQUEST = struct.Struct("16sH22x")


def isolated() -> bool:
    return [name for _, name in socket.if_nameindex()] == ["lo"]


def obstacle() -> str | None:
    """Why no such namespace can be made here."""
    try:
        probe = subprocess.run([*_UNSHARED_PYTHON, __file__], capture_output=True, text=True, timeout=30)
    except (OSError, subprocess.TimeoutExpired) as error:
        return str(error)
    return (probe.stderr.strip() or f"unshare exited with status {probe.returncode}") if probe.returncode else None


def start_again_inside(arguments: Sequence[str]) -> NoReturn:
    os.execvp(_UNSHARED_PYTHON[0], [*_UNSHARED_PYTHON, *arguments])


def bring_up_loopback() -> None:
    """It is down in a new namespace."""
    with socket.socket() as control:
        _, flags = _INTERFACE_REQUEST.unpack(fcntl.ioctl(control, _GET_FLAGS, _INTERFACE_REQUEST.pack(b"lo", 0)))
        if not flags & _UP:
            fcntl.ioctl(control, _SET_FLAGS, _INTERFACE_REQUEST.pack(b"lo", flags | _UP))


if __name__ == "__main__":
    if not isolated():
        sys.exit("a new namespace has other interfaces besides loopback")
    bring_up_loopback()
