from collections.abc import Iterator

from greenroom.transport import Transport, if_match, once, path
from greenroom_common.api.agents import Agent, AgentConfig, AgentSummary, Revision, RevisionSummary
from greenroom_common.api.chats import Chat, ChatMessage


class AgentOperations:
    _api: Transport

    def agents(self, name: str | None = None) -> Iterator[AgentSummary]:
        return self._api.pages(AgentSummary, path("agents"), name=name)

    def create_agent(self, config: AgentConfig, idempotency_key: str | None = None) -> Agent:
        return self._api.call(Agent, "POST", path("agents"), config, once(idempotency_key))

    def agent(self, agent_id: str) -> Agent:
        return self._api.call(Agent, "GET", path("agents", agent_id))

    def agent_summary(self, agent_id: str) -> AgentSummary:
        return self._api.call(AgentSummary, "GET", path("agents", agent_id, "summary"))

    def revise_agent(self, agent_id: str, config: AgentConfig, *, revision: int | None) -> Agent:
        """`revision` is the one that you read; None overwrites whatever is there."""
        return self._api.call(Agent, "PUT", path("agents", agent_id), config, if_match(revision))

    def revisions(self, agent_id: str) -> Iterator[RevisionSummary]:
        return self._api.pages(RevisionSummary, path("agents", agent_id, "revisions"))

    def revision(self, agent_id: str, revision: int) -> Revision:
        return self._api.call(Revision, "GET", path("agents", agent_id, "revisions", revision))

    def chat(
        self, agent_id: str, message: ChatMessage, chat_id: str | None = None, idempotency_key: str | None = None
    ) -> Chat:
        """Sends a message in the playground. Without a `chat_id` it opens a new chat."""
        steps = ("chats", chat_id, "messages") if chat_id else ("chats",)
        return self._api.call(Chat, "POST", path("agents", agent_id, *steps), message, once(idempotency_key))

    def get_chat(self, agent_id: str, chat_id: str) -> Chat:
        return self._api.call(Chat, "GET", path("agents", agent_id, "chats", chat_id))
