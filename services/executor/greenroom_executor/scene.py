"""Everything about the one case, or playground chat, that is being played."""

from collections.abc import Mapping
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from typing import Protocol

from greenroom_common.api.agents import AgentConfig
from greenroom_common.api.budgets import Spending
from greenroom_common.api.tests import TestKind
from greenroom_common.api.tools import Platform, ToolMode
from greenroom_common.infrastructure import Infrastructure
from greenroom_common.messages.documents import Script
from greenroom_common.meter.charges import Price
from greenroom_common.meter.tab import Recorder, Tab
from greenroom_common.models.calls import ModelFailed
from greenroom_executor.credentials import Credentials
from greenroom_executor.domain.progress import Progress
from greenroom_executor.domain.replies import CaseFailed


class Journal(Protocol):
    async def save_step(self) -> None:
        """Saves a finished step. It raises instead of returning if the next must not begin."""

    async def commit_intent(self, action: str) -> None:
        """Returns once it is certain that no successor will take this action again."""

    def interruptible(self) -> AbstractAsyncContextManager[None]:
        """For a wait that a stop may cut short."""


@dataclass(frozen=True, slots=True)
class Scene:
    infrastructure: Infrastructure
    organisation_id: str
    run_id: str
    case_id: str
    agent: AgentConfig
    agent_ref: str
    kind: TestKind
    script: Script
    platform: Platform
    model: str | None
    modes: Mapping[str, ToolMode]
    reply_seconds: float
    progress: Progress
    journal: Journal
    credentials: Credentials
    tab: Tab
    call_folder: str
    """Under which its calls are charged."""

    def call_key(self, what: str) -> str:
        """A successor that repeats a step arrives at the same key, so the step is charged once."""
        return f"{self.call_folder}/{len(self.progress.chat)}-{what}"

    @property
    def message_key(self) -> str:
        return f"{self.call_folder}/message-{self.progress.replies}"

    async def admit(self, purpose: Spending, item: str, price: Price) -> Recorder:
        try:
            return await self.tab.admit(self.call_key(purpose), purpose, item, price)
        except ModelFailed as error:
            raise CaseFailed.of_agent(error) from None
