from greenroom.transport import Transport, path
from greenroom_common.api.erasure import ConversationTraces


class ErasureOperations:
    _api: Transport

    def erase_run(self, run_id: str) -> None:
        """Stops it if it is active. The runs that judged its answers again go too."""
        self._api.send("DELETE", path("runs", run_id))

    def conversation_traces(self, agent_id: str, conversation_id: str) -> ConversationTraces:
        """What `erase_conversation` would take with it."""
        url = path("agents", agent_id, "conversations", conversation_id, "traces")
        return self._api.call(ConversationTraces, "GET", url)

    def erase_conversation(self, agent_id: str, conversation_id: str) -> None:
        self._api.send("DELETE", path("agents", agent_id, "conversations", conversation_id))

    def delete_chat(self, agent_id: str, chat_id: str) -> None:
        self._api.send("DELETE", path("agents", agent_id, "chats", chat_id))

    def delete_agent(self, agent_id: str) -> None:
        """With its revisions, tests, conversations, runs, forecasts and chats."""
        self._api.send("DELETE", path("agents", agent_id))

    def delete_organisation(self, organisation_id: str) -> None:
        """Needs the operator's key. If it fails, call it again."""
        self._api.send("DELETE", path("organisations", organisation_id))
