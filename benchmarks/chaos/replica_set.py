"""Three mongod processes on loopback, and what can go wrong with them."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

from pymongo import MongoClient
from pymongo.errors import PyMongoError

from benchmarks.chaos.waiting import wait_for
from greenroom_cli.programs.child import Child, child
from greenroom_cli.programs.conda import locate
from greenroom_common.storage.mongo import Row

NAME = "chaos"
_OPTIONS = (
    f"--replSet={NAME}",
    "--bind_ip=127.0.0.1",
    "--nounixsocket",
    "--quiet",
    "--oplogSize=200",
    "--wiredTigerCacheSizeGB=0.25",
    "--wiredTigerEngineConfigString=log=(file_max=10MB),session_max=4000",
    "--setParameter=enableTestCommands=1",
    "--setParameter=diagnosticDataCollectionEnabled=false",
)
# The default is ten seconds without a primary, which would leave no room for other faults.
_ELECTIONS = {"electionTimeoutMillis": 3000, "heartbeatIntervalMillis": 500}
_TIMED_OUT = {"code": 64, "errmsg": "waiting for replication timed out", "errInfo": {"wtimeout": True}}


class ReplicaSet:
    def __init__(self, folder: Path, ports: Sequence[int]) -> None:
        self.ports = ports
        self.url = f"mongodb://{','.join(f'127.0.0.1:{port}' for port in ports)}/?replicaSet={NAME}"
        self.lock = threading.Lock()
        self._folder = folder
        self._running = {port: ExitStack() for port in ports}
        self._processes: dict[int, Child] = {}

    def start(self) -> None:
        self._start(self.ports)
        members = [{"_id": number, "host": f"127.0.0.1:{port}"} for number, port in enumerate(self.ports)]
        _command(self.ports[0], {"replSetInitiate": {"_id": NAME, "members": members, "settings": _ELECTIONS}})
        self.primary()

    def primary(self) -> int:
        """Its port, once every member is up and one has been elected."""

        def elected() -> int | None:
            roles = {port: _hello(port) for port in self.ports}
            settled = all(role.get("isWritablePrimary") or role.get("secondary") for role in roles.values())
            return next((port for port, role in roles.items() if settled and role["isWritablePrimary"]), None)

        return wait_for(elected, "a primary")

    def crash(self, ports: Sequence[int]) -> None:
        for port in ports:
            self._processes[port].kill()
        self._start(ports)
        self.primary()

    def step_down(self) -> None:
        def stepped_down() -> bool:
            try:
                return bool(_command(self.primary(), {"replSetStepDown": 4, "secondaryCatchUpPeriodSecs": 3}))
            except PyMongoError:  # no secondary may stand yet
                return False

        wait_for(stepped_down, "the primary to step down")
        self.primary()

    @contextmanager
    def timing_out(self, share: float) -> Iterator[None]:
        """That share of the services' writes is carried out, and then reported as timed out."""
        failure = {
            "failCommands": ["insert", "update", "delete", "findAndModify"],
            "appName": "greenroom",
            "writeConcernError": _TIMED_OUT,
        }
        port, point = self.primary(), {"configureFailPoint": "failCommand"}
        _command(port, {**point, "mode": {"activationProbability": share}, "data": failure})
        try:
            yield
        finally:
            _command(port, {**point, "mode": "off"})

    def close(self) -> None:
        for process in self._processes.values():
            process.kill()
        for running in self._running.values():
            running.close()

    def _start(self, ports: Sequence[int]) -> None:
        program = locate("mongod", ["mongodb 8.0.*"])
        for port in ports:
            data = self._folder / str(port)
            data.mkdir(parents=True, exist_ok=True)
            self._running[port].close()
            command = [str(program), f"--dbpath={data}", f"--port={port}", *_OPTIONS]
            self._processes[port] = self._running[port].enter_context(child(command, data / "mongod.log"))
        for port in ports:
            self._processes[port].wait_until(partial(_hello, port), 120)


def _command(port: int, command: Row) -> Row:
    with MongoClient[Row]("127.0.0.1", port, directConnection=True, serverSelectionTimeoutMS=2000) as client:
        return client.admin.command(command)


def _hello(port: int) -> Row:
    try:
        return _command(port, {"hello": 1})
    except PyMongoError:
        return {}
