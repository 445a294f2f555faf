"""Who pays for a call, and how much. Pure."""

from dataclasses import dataclass
from decimal import Decimal

from pydantic import BaseModel, ConfigDict

from greenroom_common.api.budgets import Money, Spending
from greenroom_common.api.outcomes import Usage

_MILLION = Decimal(1_000_000)


class Price(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    input: Money = Decimal(0)
    output: Money = Decimal(0)
    """For a million tokens."""
    call: Money = Decimal(0)

    def of(self, usage: Usage) -> Usage:
        tokens = (self.input * usage.input_tokens + self.output * usage.output_tokens) / _MILLION
        return usage.model_copy(update={"cost": tokens + self.call * usage.calls})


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
