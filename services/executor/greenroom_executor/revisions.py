import asyncio

from greenroom_common.api.agents import AgentConfig
from greenroom_common.caching import Once
from greenroom_common.storage.documents import DocumentStore

CACHED_AGENTS = 64


class Revisions:
    """A revision never changes, so it is read once for all its cases."""

    def __init__(self, documents: DocumentStore) -> None:
        self._documents = documents
        self._known: Once[tuple[str, str], AgentConfig] = Once(CACHED_AGENTS)

    async def get(self, organisation_id: str, ref: str) -> AgentConfig:
        async def read() -> AgentConfig:
            [body] = await self._documents.bodies(organisation_id, [ref])
            return await asyncio.to_thread(AgentConfig.model_validate_json, body)

        return await self._known.get((organisation_id, ref), read)
