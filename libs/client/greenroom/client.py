import time
from collections.abc import Iterator
from typing import Self

import httpx2

from greenroom.transport import Transport, if_match, once, path, reader
from greenroom_common.api.agents import Agent, AgentConfig, AgentSummary, Revision, RevisionSummary
from greenroom_common.api.chats import Chat, ChatMessage
from greenroom_common.api.events import RunEvent, RunFinishedEvent
from greenroom_common.api.organisations import (
    CreatedOrganisation,
    NewOrganisation,
    Organisation,
    OrganisationSettings,
)
from greenroom_common.api.outcomes import Outcome
from greenroom_common.api.problems import Unavailable
from greenroom_common.api.results import Result
from greenroom_common.api.runs import NewPreview, NewRun, Run, RunOptions, StopMode, StopRequest
from greenroom_common.api.secrets import NewSecret, Secret
from greenroom_common.api.tests import SavedTest, TestDefinition, TestKind
from greenroom_common.api.tools import Platform

RECONNECTS = 120
# The server sends a comment every few seconds, so a longer silence means a dead connection.
SILENCE_SECONDS = 45


class Greenroom:
    """One organisation's view of a Greenroom stack. A refusal raises a subclass of `Problem`."""

    def __init__(self, url: str, api_key: str) -> None:
        self._api = Transport(url, api_key)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._api.http.close()

    def create_organisation(self, new: NewOrganisation, idempotency_key: str | None = None) -> CreatedOrganisation:
        """Needs the operator's key."""
        return self._api.call(CreatedOrganisation, "POST", path("organisations"), new, once(idempotency_key))

    def organisation(self) -> Organisation:
        return self._api.call(Organisation, "GET", path("organisation"))

    def save_settings(self, settings: OrganisationSettings) -> Organisation:
        return self._api.call(Organisation, "PUT", path("organisation", "settings"), settings)

    def secrets(self) -> Iterator[Secret]:
        return self._api.pages(Secret, path("secrets"))

    def put_secret(self, name: str, origin: str, value: str) -> Secret:
        return self._api.call(Secret, "PUT", path("secrets", name), NewSecret(origin=origin, value=value))

    def delete_secret(self, name: str, origin: str) -> None:
        self._api.send("DELETE", path("secrets", name), origin=origin)

    def agents(self, name: str | None = None) -> Iterator[AgentSummary]:
        return self._api.pages(AgentSummary, path("agents"), name=name)

    def create_agent(self, config: AgentConfig, idempotency_key: str | None = None) -> Agent:
        return self._api.call(Agent, "POST", path("agents"), config, once(idempotency_key))

    def agent(self, agent_id: str) -> Agent:
        return self._api.call(Agent, "GET", path("agents", agent_id))

    def revise_agent(self, agent_id: str, config: AgentConfig, *, revision: int | None) -> Agent:
        """`revision` is the one that you read; None overwrites whatever is there."""
        return self._api.call(Agent, "PUT", path("agents", agent_id), config, if_match(revision))

    def revisions(self, agent_id: str) -> Iterator[RevisionSummary]:
        return self._api.pages(RevisionSummary, path("agents", agent_id, "revisions"))

    def revision(self, agent_id: str, revision: int) -> Revision:
        return self._api.call(Revision, "GET", path("agents", agent_id, "revisions", revision))

    def tests(
        self,
        agent_id: str,
        *,
        kind: TestKind | None = None,
        tag: str | None = None,
        search: str | None = None,
    ) -> Iterator[SavedTest]:
        return self._api.pages(SavedTest, path("agents", agent_id, "tests"), kind=kind, tag=tag, search=search)

    def create_test(self, agent_id: str, test: TestDefinition, idempotency_key: str | None = None) -> SavedTest:
        return self._api.call(SavedTest, "POST", path("agents", agent_id, "tests"), test, once(idempotency_key))

    def test(self, agent_id: str, test_id: str) -> SavedTest:
        return self._api.call(SavedTest, "GET", path("agents", agent_id, "tests", test_id))

    def edit_test(self, agent_id: str, test_id: str, test: TestDefinition, *, version: int | None) -> SavedTest:
        """`version` is the one that you read; None overwrites whatever is there."""
        return self._api.call(SavedTest, "PUT", path("agents", agent_id, "tests", test_id), test, if_match(version))

    def delete_test(self, agent_id: str, test_id: str, *, version: int | None = None) -> None:
        self._api.send("DELETE", path("agents", agent_id, "tests", test_id), headers=if_match(version))

    def chat(
        self, agent_id: str, message: ChatMessage, chat_id: str | None = None, idempotency_key: str | None = None
    ) -> Chat:
        """Sends a message in the playground. Without a `chat_id` it opens a new chat."""
        steps = ("chats", chat_id, "messages") if chat_id else ("chats",)
        return self._api.call(Chat, "POST", path("agents", agent_id, *steps), message, once(idempotency_key))

    def get_chat(self, agent_id: str, chat_id: str) -> Chat:
        return self._api.call(Chat, "GET", path("agents", agent_id, "chats", chat_id))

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

    def results(self, run_id: str, *, outcome: Outcome | None = None, test_id: str | None = None) -> Iterator[Result]:
        return self._api.pages(Result, path("runs", run_id, "results"), outcome=outcome, test_id=test_id)

    def result(self, run_id: str, case: int) -> Result:
        return self._api.call(Result, "GET", path("runs", run_id, "results", case))

    def watch(self, run_id: str, after: int = 0) -> Iterator[RunEvent]:
        """The run's events up to its end. A broken connection is taken up where it broke."""
        failures = 0
        while True:
            try:
                with self._api.http.sse(
                    path("runs", run_id, "events"),
                    headers={"Last-Event-ID": str(after)},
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
