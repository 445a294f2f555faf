import time
from collections.abc import Iterator

import httpx2

from greenroom.transport import Transport, once, path, reader
from greenroom_common.api.events import RunEvent, RunFinishedEvent
from greenroom_common.api.outcomes import Outcome
from greenroom_common.api.problems import Unavailable
from greenroom_common.api.results import Purpose, Result
from greenroom_common.api.runs import NewPreview, NewRun, Run, RunOptions, StopMode, StopRequest
from greenroom_common.api.tools import Platform

RECONNECTS = 120
# The server sends a comment every few seconds, so a longer silence means a dead connection.
SILENCE_SECONDS = 45


class RunOperations:
    _api: Transport

    def run_options(self, agent_id: str, platform: Platform | None = None) -> RunOptions:
        return self._api.call(RunOptions, "GET", path("agents", agent_id, "run-options"), platform=platform)

    def start_run(self, agent_id: str, new: NewRun | None = None, idempotency_key: str | None = None) -> Run:
        """Returns at once. With no `new`, every saved test runs."""
        return self._api.call(Run, "POST", path("agents", agent_id, "runs"), new or NewRun(), once(idempotency_key))

    def preview(self, agent_id: str, new: NewPreview, idempotency_key: str | None = None) -> Result:
        return self._api.call(Result, "POST", path("agents", agent_id, "previews"), new, once(idempotency_key))

    def runs(self, agent_id: str, *, label: str | None = None, labelled: bool = False) -> Iterator[Run]:
        return self._api.pages(Run, path("agents", agent_id, "runs"), label=label, labelled=labelled)

    def run(self, run_id: str) -> Run:
        return self._api.call(Run, "GET", path("runs", run_id))

    def stop_run(self, run_id: str, mode: StopMode = "after_current") -> Run:
        return self._api.call(Run, "POST", path("runs", run_id, "stop"), StopRequest(mode=mode), once(None))

    def results(
        self, run_id: str, *, outcome: Outcome | None = None, test_id: str | None = None, purpose: Purpose = "run"
    ) -> Iterator[Result]:
        return self._api.pages(
            Result, path("runs", run_id, "results"), outcome=outcome, test_id=test_id, purpose=purpose
        )

    def result(self, run_id: str, case: int) -> Result:
        return self._api.call(Result, "GET", path("runs", run_id, "results", case))

    def watch(self, run_id: str, after: int = 0) -> Iterator[RunEvent]:
        """The run's events up to its end. A broken connection is taken up where it broke."""
        failures = 0
        while True:
            try:
                with self._api.http.sse(
                    path("runs", run_id, "events"),
                    headers={**self._api.identity, "Last-Event-ID": str(after)},
                    timeout=SILENCE_SECONDS,
                ) as source:
                    if self._api.check(source.response).status_code == 204:
                        return
                    for message in source:
                        event: RunEvent = reader(RunEvent).validate_json(message.data, extra="ignore")
                        after, failures = event.data.sequence, 0
                        yield event
                        if isinstance(event, RunFinishedEvent):
                            return
            except (httpx2.TransportError, Unavailable) as error:
                if failures >= RECONNECTS:
                    raise Unavailable(f"Lost contact with {self._api.url}. The run goes on there.") from error
            failures += 1
            time.sleep(1)

    def wait(self, run_id: str) -> Run:
        """Returns the run once it has finished."""
        for _ in self.watch(run_id, after=self.run(run_id).sequence):
            pass
        return self.run(run_id)
