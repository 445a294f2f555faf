from greenroom_common.api.outcomes import Reason
from greenroom_common.models.calls import ModelFailed

REPLY_CHARACTERS = 100_000


class CaseFailed(Exception):
    def __init__(self, reason: Reason, detail: str) -> None:
        super().__init__(detail)
        self.reason: Reason = reason
        self.detail = detail

    @classmethod
    def of_agent(cls, error: ModelFailed) -> "CaseFailed":
        return cls("agent_unavailable" if error.failure == "unavailable" else error.failure, error.detail)


def require_answer(text: str) -> str:
    if not text.strip():
        raise CaseFailed("empty_answer", "The agent's reply was empty.")
    if len(text) > REPLY_CHARACTERS:
        raise CaseFailed(
            "agent_unavailable",
            f"The agent's reply has {len(text):,} characters, and the limit is {REPLY_CHARACTERS:,}.",
        )
    return text
