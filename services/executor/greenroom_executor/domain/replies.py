from greenroom_common.api.outcomes import Reason
from greenroom_common.models.calls import Completion, ModelFailed
from greenroom_executor.domain.progress import ReplyUnderWay

REPLY_CHARACTERS = 100_000
CHAT_BYTES = 8_000_000
MOST_STEPS = 12
MOST_TOOL_CALLS = 30


class CaseFailed(Exception):
    def __init__(self, reason: Reason, detail: str) -> None:
        super().__init__(detail)
        self.reason: Reason = reason
        self.detail = detail

    @classmethod
    def of_agent(cls, error: ModelFailed) -> CaseFailed:
        return cls("agent_unavailable" if error.failure == "unavailable" else error.failure, error.detail)

    @classmethod
    def of_customer(cls, error: ModelFailed) -> CaseFailed:
        reason: Reason = "credits_exhausted" if error.failure == "credits_exhausted" else "customer_failed"
        return cls(reason, f"The simulated customer failed. {error.detail}")


def unavailable(detail: str) -> CaseFailed:
    return CaseFailed("agent_unavailable", detail)


def require_acceptable(step: Completion, reply: ReplyUnderWay) -> None:
    size = sum(map(len, (step.text, *reply.texts, *(call.arguments for call in step.calls))))
    if size > REPLY_CHARACTERS:
        raise unavailable(f"The agent's reply has {size:,} characters, and the limit is {REPLY_CHARACTERS:,}.")
    if step.calls and (reply.steps + 1 >= MOST_STEPS or len(reply.tools) + len(step.calls) > MOST_TOOL_CALLS):
        raise CaseFailed(
            "timeout", f"The agent gave no answer within {MOST_STEPS} steps and {MOST_TOOL_CALLS} tool calls."
        )
    filled_a_form = any(use.treatment == "submitted" for use in reply.tools)
    if not (step.calls or step.text or reply.texts or reply.displayed or filled_a_form):
        raise CaseFailed("empty_answer", "The agent's reply was empty.")


def require_storable(progress: bytes) -> bytes:
    if len(progress) > CHAT_BYTES:
        raise CaseFailed("context_too_long", f"The chat and its tool traffic exceed {CHAT_BYTES:,} bytes.")
    return progress
