"""A MongoDB server that only this user can reach."""

import hashlib
import os
import socket
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import quote

from greenroom_cli.programs.child import child
from greenroom_cli.programs.conda import locate
from greenroom_cli.programs.folders import claim, make_private

LONGEST_SOCKET_PATH = 103  # macOS; Linux allows 107

_OPTIONS = (
    "--nounixsocket",  # the default one, in /tmp; ours is named by --bind_ip
    "--quiet",
    "--noscripting",
    "--wiredTigerCacheSizeGB=0.5",
    # Each start reads through the last journal file (100 MB by default) and sets up every session slot.
    "--wiredTigerEngineConfigString=log=(file_max=10MB),session_max=4000",
    "--maxConns=1500",
    # A slow operation is logged with its documents, which hold customers' words.
    "--slowms=2147483647",
    "--slowOpSampleRate=0",
    "--setParameter=diagnosticDataCollectionEnabled=false",
)


@contextmanager
def mongod(folder: Path, *, test_commands: bool = False) -> Iterator[str]:
    """Serve the data in `folder` and yield its URL, which is the same at every start."""
    folder = folder.resolve()
    program = locate("mongod", ["mongodb 8.0.*"])
    with claim(folder) as lock, _socket_path(folder) as address:
        command = [str(program), f"--dbpath={folder}", f"--bind_ip={address}", *_OPTIONS]
        if test_commands:
            command.append("--setParameter=enableTestCommands=1")
        with child(command, folder / "mongod.log", lock=lock) as server:
            server.wait_until(lambda: _accepts(address), seconds=120)
            yield f"mongodb://{quote(str(address), safe='')}"


@contextmanager
def _socket_path(folder: Path) -> Iterator[Path]:
    """The socket is not in `folder`, whose path may be too long or hold a comma, where mongod splits it."""
    digest = hashlib.sha256(os.fsencode(folder)).hexdigest()[:16]
    name = f"greenroom-{os.geteuid()}-{digest}/mongod.sock"
    path = Path(tempfile.gettempdir(), name)
    if len(os.fsencode(path)) > LONGEST_SOCKET_PATH or "," in str(path):
        path = Path("/tmp", name)
    make_private(path.parent)
    try:
        yield path
    finally:
        with suppress(OSError):
            path.unlink(missing_ok=True)
            path.parent.rmdir()


def _accepts(address: Path) -> bool:
    with socket.socket(socket.AF_UNIX) as probe:
        return probe.connect_ex(str(address)) == 0
