"""Who pays for a call, and how much. Pure."""

from dataclasses import dataclass
from decimal import Decimal

from pydantic import BaseModel, ConfigDict

from greenroom_common.api.budgets import Money, Spending
from greenroom_common.api.outcomes import Usage

_MILLION = Decimal(1_000_000)
MOST_TOKENS = 10**9


class Price(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    input: Money = Decimal(0)
    output: Money = Decimal(0)
    """For a million tokens."""
    call: Money = Decimal(0)

    def of(self, usage: Usage) -> Usage:
        # A tenant's endpoint can report any count, and one that cannot be stored would fail its whole batch.
        read, written = min(max(usage.input_tokens, 0), MOST_TOKENS), min(max(usage.output_tokens, 0), MOST_TOKENS)
        if self is FREE and (read, written) == (usage.input_tokens, usage.output_tokens):
            return usage
        cost = (self.input * read + self.output * written) / _MILLION + self.call * usage.calls
        return Usage(calls=usage.calls, input_tokens=read, output_tokens=written, cost=cost)


@dataclass(frozen=True, slots=True)
class Payer:
    organisation_id: str
    agent_id: str
    owner: str
    """The run, chat or other thing that the calls belong to."""
    on_credits: bool = True
    """False for a simulation, which messages pay for. Its tools still take credits."""
    ceiling: Decimal | None = None

    def takes_credits(self, purpose: Spending) -> bool:
        return purpose == "tool" or (self.on_credits and purpose != "message")


@dataclass(frozen=True, slots=True)
class Charge:
    payer: Payer
    key: str
    """The same for a call and its repeat after a crash. It begins with the owner."""
    purpose: Spending
    item: str
    usage: Usage
    against_a_limit: bool = False


FREE = Price()


def no_price(item: str) -> str:
    return f"{item} has no price, so it cannot be used under a limit on cost. The operator sets GREENROOM_PRICES."
