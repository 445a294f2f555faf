from datetime import datetime
from typing import ClassVar

from greenroom_common.api.agents import Agent, AgentConfig, AgentSummary, Revision, RevisionSummary
from greenroom_common.api.conversations import (
    AnswerDraft,
    AnswerPlace,
    AnswerToSave,
    Channel,
    ConversationSummary,
    RealConversation,
    Received,
    StoredConversation,
)
from greenroom_common.api.forecasts import DraftToSave, NewForecast
from greenroom_common.api.paging import Page, Paging
from greenroom_common.api.runs import NewRun, RequestedSettings, RunOptions
from greenroom_common.api.suites import Imported, SuitePush, TestImport
from greenroom_common.api.tests import SavedTest, TestDefinition, TestKind
from greenroom_common.api.tools import Platform
from greenroom_common.messages.forecasts import FrozenTraffic
from greenroom_common.messages.inputs import CurrentAgent, DraftingContext, FrozenInputs
from greenroom_common.requests.base import Request


class CatalogRequest[Reply](Request[Reply]):
    service: ClassVar[str] = "catalog"


class AgentRequest[Reply](CatalogRequest[Reply]):
    agent_id: str


class ListAgents(CatalogRequest[Page[AgentSummary]]):
    paging: Paging
    name: str | None = None


class CreateAgent(AgentRequest[Agent]):
    """`agent_id` follows from the caller's idempotency key, so a repeat finds the first."""

    config: AgentConfig


class FindAgent(AgentRequest[AgentSummary]):
    pass


class GetAgent(AgentRequest[Agent]):
    pass


class LocateAgent(AgentRequest[CurrentAgent]):
    pass


class GetRunOptions(AgentRequest[RunOptions]):
    platform: Platform | None


class ReviseAgent(AgentRequest[Agent]):
    config: AgentConfig
    expected_revision: int | None


class ListRevisions(AgentRequest[Page[RevisionSummary]]):
    paging: Paging


class GetRevision(AgentRequest[Revision]):
    revision: int


class ListTests(AgentRequest[Page[SavedTest]]):
    paging: Paging
    kind: TestKind | None = None
    tag: str | None = None
    search: str | None = None


class ListTags(AgentRequest[list[str]]):
    pass


class CreateTest(AgentRequest[SavedTest]):
    creation_id: str
    """Follows from the caller's idempotency key. It is also the test's id, unless the test has its own."""
    definition: TestDefinition


class GetTest(AgentRequest[SavedTest]):
    test_id: str


class EditTest(AgentRequest[SavedTest]):
    test_id: str
    definition: TestDefinition
    expected_version: int | None


class DeleteTest(AgentRequest[None]):
    test_id: str
    expected_version: int | None


class FreezeInputs(AgentRequest[FrozenInputs]):
    owner: str
    settings: RequestedSettings
    test_ids: list[str] | None = None
    kind: TestKind | None = None
    agent: AgentConfig | None = None
    tests: list[TestDefinition] | None = None
    drafted_from: list[str] = []
    """Conversations that `tests` were made from."""
    expires_at: datetime | None = None


class SizeRun(AgentRequest[tuple[int, int]]):
    """Its cases, and the most replies that its simulations can have."""

    new: NewRun


class ImportTests(AgentRequest[Imported]):
    given: TestImport


class PushSuite(CatalogRequest[Imported]):
    given: SuitePush


class TakeConversations(AgentRequest[Received]):
    conversations: list[RealConversation]


class ListConversations(AgentRequest[Page[ConversationSummary]]):
    paging: Paging
    channel: Channel | None = None


class GetConversation(AgentRequest[StoredConversation]):
    conversation_id: str


class GetSavedAnswers(AgentRequest[dict[str, str]]):
    chat_id: str


class AnswerRequest[Reply](AgentRequest[Reply]):
    chat: RealConversation | None
    """A playground chat, which the catalog does not hold."""


class DraftFromAnswer(AnswerRequest[AnswerDraft]):
    place: AnswerPlace


class SaveAnswer(AnswerRequest[SavedTest]):
    creation_id: str
    given: AnswerToSave


class SaveDrafts(AgentRequest[list[SavedTest]]):
    creation_id: str
    forecast_id: str
    drafts: list[DraftToSave]
    sources: dict[str, list[str]]
    """The conversations behind each of the forecast's drafts."""


class GetDraftingContext(AgentRequest[DraftingContext]):
    pass


class FreezeTraffic(AgentRequest[FrozenTraffic]):
    owner: str
    new: NewForecast
    expires_at: datetime | None = None
