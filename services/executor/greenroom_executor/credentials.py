import re
from collections.abc import Mapping

from greenroom_common.api.addresses import SECRET_REFERENCE, origin_of, secret_names
from greenroom_common.api.agents import AgentConfig
from greenroom_common.api.problems import Unavailable
from greenroom_common.storage.secrets import SecretStore
from greenroom_executor.domain import redaction
from greenroom_executor.domain.replies import unavailable


class Credentials:
    """An agent's secrets for the length of one case. They go into headers, and come out of whatever returns."""

    def __init__(self, store: SecretStore, organisation_id: str, agent: AgentConfig, case_id: str) -> None:
        self._store = store
        self._organisation_id = organisation_id
        self._agent = agent
        self._case_id = case_id
        self._values: dict[tuple[str, str], str] | None = None
        self._hidden: list[re.Pattern[str]] = []

    async def headers(self, url: str, configured: Mapping[str, str]) -> dict[str, str]:
        values, origin = await self._all(), origin_of(url)
        for name in secret_names(configured):
            if (name, origin) not in values:
                raise unavailable(f"There is no secret {name} for {origin}. An admin can add it.")
        filled = {
            name: SECRET_REFERENCE.sub(lambda reference: values[reference[1], origin], value).strip()
            for name, value in configured.items()
        }
        return {**filled, "Greenroom-Case": self._case_id}

    def redact(self, text: str) -> str:
        return redaction.redact(text, self._hidden)

    async def _all(self) -> dict[tuple[str, str], str]:
        """All of them, because one tool may echo another's."""
        if self._values is None:
            try:
                self._values = await self._store.reveal(self._organisation_id, self._agent.secrets)
            except Unavailable as problem:
                raise unavailable(str(problem)) from None
            self._hidden = redaction.spellings(self._values.values())
        return self._values
