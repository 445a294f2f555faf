"""Where a case stands. It is saved after every step, and a successor goes on from it."""

from datetime import datetime
from typing import Any

from pydantic import BaseModel, Field

from greenroom_common.api.outcomes import NO_USAGE, Usage
from greenroom_common.api.results import Ending, Turn
from greenroom_common.api.tools import Display, ToolUse
from greenroom_common.models.calls import Completion, FunctionCall
from greenroom_common.models.chat_completions import assistant_message, read_calls


class ReplyUnderWay(BaseModel):
    texts: list[str] = Field(default_factory=list)
    tools: list[ToolUse] = Field(default_factory=list)
    displayed: list[Display] = Field(default_factory=list)
    steps: int = 0

    def as_turn(self) -> Turn:
        return Turn(role="agent", text="\n\n".join(self.texts), tools=self.tools, displayed=self.displayed)


class Progress(BaseModel):
    started_at: datetime
    turns: list[Turn] = Field(default_factory=list)
    chat: list[dict[str, Any]] = Field(default_factory=list)
    """The same as the agent sees it, with its tool traffic."""
    reply: ReplyUnderWay = Field(default_factory=ReplyUnderWay)
    intent: str | None = None
    """A real action that may have been sent. Found without its result, it is never sent again."""
    procedure: tuple[str, int] | None = None
    found_urls: list[str] = Field(default_factory=list)
    session: str | int | None = None
    cookies: dict[str, str] = Field(default_factory=dict)
    ending: Ending | None = None
    usage: Usage = NO_USAGE
    customer_usage: Usage = NO_USAGE

    @property
    def replies(self) -> int:
        return sum(turn.role == "agent" for turn in self.turns)

    @property
    def tool_uses(self) -> list[ToolUse]:
        return [*(use for turn in self.turns for use in turn.tools), *self.reply.tools]

    @property
    def unanswered_calls(self) -> list[FunctionCall]:
        for answered, message in enumerate(reversed(self.chat)):
            if message["role"] != "tool":
                return read_calls(message.get("tool_calls", ()))[answered:]
        return []

    def add_customer_turn(self, turn: Turn, as_the_agent_gets_it: str) -> None:
        self.turns.append(turn)
        self.chat.append({"role": "user", "content": as_the_agent_gets_it})

    def add_step(self, step: Completion) -> None:
        self.intent = None
        self.reply.steps += 1
        self.reply.texts += [step.text] if step.text else []
        self.chat.append(dict(assistant_message(step)))

    def add_tool_result(self, call: FunctionCall, use: ToolUse) -> None:
        self.intent = None
        self.reply.tools.append(use)
        self.chat.append({"role": "tool", "tool_call_id": call.id, "content": use.result})

    def close_reply(self) -> None:
        self.turns.append(self.reply.as_turn())
        self.reply = ReplyUnderWay()
