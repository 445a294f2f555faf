"""A served local stack, and the four ways to use it."""

import os
import secrets
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import httpx2
from playwright.sync_api import Page

from benchmarks import harness
from benchmarks.browser import chromium
from benchmarks.scale.measuring import Action, Interface, Reading, measure, require
from greenroom import AgentConfig, NewRun, Run
from greenroom_cli.programs.mongod import mongod
from greenroom_cli.stack.home import Home
from greenroom_common.api.tests import TestDefinition

COMMAND = [sys.executable, "-m", "greenroom_cli"]


class Stage:
    def __init__(self, stack: ExitStack) -> None:
        self._stack = stack
        self.folder = stack.enter_context(harness.scratch())
        self.mongo_url = stack.enter_context(mongod(self.folder / "mongo"))
        model_url = stack.enter_context(harness.model_server(self.folder, "benchmarks.scale.model"))
        self.operator_key = secrets.token_urlsafe(32)
        own = {"GREENROOM_MONGO_URL": self.mongo_url, "GREENROOM_OPERATOR_KEY": self.operator_key}
        self.variables = harness.environment(self.folder, model_url) | own
        self.client = stack.enter_context(harness.served_stack(self.variables, kafka=False))
        home = Home(Path(self.variables["GREENROOM_DATA_DIR"]))
        served = home.announced()
        assert served is not None
        self.url, self._pid, self._key = served.url, served.pid, home.key().get_secret_value()
        self.authorization = {"Authorization": f"Bearer {self._key}"}
        self._http = stack.enter_context(httpx2.Client(headers=self.authorization, timeout=60, trust_env=False))

    def agent(self, name: str, tests: Sequence[TestDefinition], **config: Any) -> str:
        """Saves an agent with these tests, or revises the one of this name."""
        return self.client.push(AgentConfig(name=name, model="scripted", **config), tests).agent.id

    def run(self, agent_id: str, **new: Any) -> Run:
        run = self.client.wait(self.client.start_run(agent_id, NewRun(**new)).id)
        require(run.counts.graded == run.cases, f"a run, which ended with {run.counts}")
        return run

    def time(self, name: str, interface: Interface, action: Action, times: int = 5) -> Reading:
        return measure(name, interface, action, times, self._pid)

    def time_page(self, name: str, address: str, showing: str, times: int = 3) -> Reading:
        """Until the load event. The first visit is not timed."""
        shows(self.browser, address, showing)
        return self.time(name, "console", lambda: shows(self.browser, address, showing), times)

    def api(self, method: str, path: str, body: object = None, **query: Any) -> Any:
        reply = self._http.request(method, f"{self.url}/v1{path}", json=body, params=query, headers={"If-Match": "*"})
        return reply.raise_for_status().json()

    def command(self, *arguments: str | Path) -> str:
        """What it printed."""
        environment = os.environ | self.variables
        return subprocess.run([*COMMAND, *arguments], env=environment, capture_output=True, text=True).stdout

    @cached_property
    def browser(self) -> Page:
        return self.signed_in(self.new_tab())

    def new_tab(self) -> Page:
        return self._stack.enter_context(chromium()).new_page(
            base_url=self.url, extra_http_headers={"Origin": self.url}
        )

    def signed_in(self, page: Page) -> Page:
        page.request.post("/sign-in", form={"key": self._key}, max_redirects=0)
        return page


def shows(page: Page, address: str, text: str) -> bool:
    reply = page.goto(address)
    return bool(reply and reply.ok and text in reply.text())


@contextmanager
def staged() -> Iterator[Stage]:
    with ExitStack() as stack:
        yield Stage(stack)
