from decimal import Decimal
from typing import Annotated, Literal

from pydantic import Field

from greenroom_common.api.base import ChosenId, Shape
from greenroom_common.api.outcomes import Usage

Money = Annotated[Decimal, Field(ge=0, le=10**12, decimal_places=12, allow_inf_nan=False)]
"""In the unit of the operator's prices. Replies spell it as a string."""
Messages = Annotated[int, Field(ge=0, le=10**12)]
Month = Annotated[str, Field(pattern=r"^[0-9]{4}-(0[1-9]|1[0-2])$")]
Spending = Literal["agent", "customer", "judge", "tool", "suggestion", "forecast", "message"]


class Allowances(Shape):
    """For each calendar month, in UTC. Unset is unlimited."""

    credits: Money | None = None
    messages: Messages | None = None
    agent_messages: Annotated[dict[ChosenId, Messages], Field(max_length=10_000)] = {}
    """By the agent's id."""


class UsageLine(Shape):
    agent_id: str
    purpose: Spending
    item: str
    """The model or tool."""
    usage: Usage
    credits: Decimal
    """The part of the cost that credits paid for."""


class UsageReport(Shape):
    month: str
    allowances: Allowances
    cost: Decimal
    credits_used: Decimal
    messages_used: int
    lines: list[UsageLine]


class Estimate(Shape):
    cases: int
    most_messages: int
    """The sum of the simulations' `max_turns`, times repeats. Confirming flips may use more."""
    messages_left: int | None
    credits_left: Decimal | None
