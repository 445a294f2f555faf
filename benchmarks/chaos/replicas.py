"""One process of a service, restarted as a kubelet would."""

import signal
import threading
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from itertools import count
from pathlib import Path

from greenroom_cli.programs.child import Child, child
from greenroom_cli.programs.errors import ProgramError
from greenroom_cli.stack.processes import START_SECONDS, answers, service_command

GRACE_SECONDS = 90
MOST_STARTS = 30


class Replica:
    _process: Child

    def __init__(self, service: str, number: int, port: int, logs: Path, environment: Mapping[str, str]) -> None:
        self.service, self.name, self.port = service, f"{service}-{number}", port
        self.ready = False
        self.lock = threading.Lock()
        self.mishaps: list[str] = []
        self._logs = (logs / f"{self.name}.{start}.log" for start in count(1))
        # The key tells the model which replica is calling.
        self._environment = {**environment, "OPENAI_API_KEY": self.name}
        self._running = ExitStack()

    def start(self) -> None:
        """A service that cannot reach MongoDB as it starts exits, and is started again."""
        command = service_command(self.service, "127.0.0.1", self.port)
        for start in count(1):
            self._running.close()
            self._process = self._running.enter_context(child(command, next(self._logs), self._environment))
            try:
                self._process.wait_until(lambda: answers(("127.0.0.1", self.port)), START_SECONDS)
            except ProgramError:
                if start == MOST_STARTS or self._process.alive:
                    raise
            else:
                self.ready = True
                return

    def kill(self) -> None:
        self._leave()
        self._process.kill()

    def drain(self) -> None:
        self._leave()
        self._process.terminate()
        if (status := self._process.wait_for_end(GRACE_SECONDS)) != 0:
            self.mishaps.append(f"{self.name} ended with status {status} after SIGTERM; see {self._process.log}")
            self._process.kill()

    @contextmanager
    def paused(self) -> Iterator[None]:
        self._leave()
        self._process.send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            self._process.send_signal(signal.SIGCONT)
            self.ready = True

    def note_if_dead(self) -> None:
        if self.ready and not self._process.alive:
            self.mishaps.append(f"{self.name} ended by itself; see {self._process.log}")

    def close(self) -> None:
        if self.ready:
            self.kill()
        self._running.close()

    def _leave(self) -> None:
        self.note_if_dead()
        self.ready = False
