"""One payer's calls: each is allowed, priced and charged."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager
from dataclasses import replace
from decimal import Decimal
from time import monotonic
from typing import Self

from pydantic_core import to_json

from greenroom_common import metrics
from greenroom_common.api.budgets import Allowances, Spending
from greenroom_common.api.outcomes import NO_USAGE, Usage
from greenroom_common.meter.charges import FREE, Charge, Payer, Price, no_price
from greenroom_common.meter.ledger import this_month
from greenroom_common.meter.meter import Meter
from greenroom_common.models.calls import Completion, ModelCall, ModelFailed

BYTES_A_TOKEN = 4
FRESH_SECONDS = 0.1
_ONE_CALL = Usage(calls=1)

type Recorder = Callable[[Usage], Usage]


class Tab:
    """A charge is written while its caller goes on, so that it shares a round trip with what comes next.

    Settle before saving anything that keeps a successor from repeating the call. Leaving the block settles too.
    """

    def __init__(self, meter: Meter, payer: Payer) -> None:
        self._meter = meter
        self._payer = payer
        self._unsettled: list[Awaitable[Usage]] = []
        self._read_ahead: Awaitable[Allowances] | None = None
        self._read_at = 0.0

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, kind: type[BaseException] | None, *_: object) -> None:
        if kind is not asyncio.CancelledError:
            await self.settle()

    async def settle(self) -> Usage:
        """Returns what is on record for the calls since the last time. Of a repeated call, that is the first."""
        recorded = NO_USAGE
        while self._unsettled:
            recorded += await self._unsettled.pop()
        return recorded

    def look_ahead(self) -> None:
        """Begins to read the allowances for a call that follows at once. One that is held up reads them again."""
        self._read_ahead, self._read_at = self._meter.allowances(self._payer.organisation_id), monotonic()

    async def complete(self, key: str, purpose: Spending, call: ModelCall) -> Completion:
        price = self._meter.price_of(call.model)
        record = await self.admit(key, purpose, call.model, price)
        completion = await self._meter.models.complete(call)
        usage = completion.usage
        if price and not usage.input_tokens:  # an endpoint that reports none is not free
            written = _tokens_in(completion.text, [each.arguments for each in completion.calls])
            usage = Usage(calls=1, input_tokens=_tokens_in(call.messages), output_tokens=written)
        charged = record(usage)
        return completion if charged is completion.usage else replace(completion, usage=charged)

    async def embed(self, key: str, model: str, texts: Sequence[str], seconds: float) -> list[list[float]]:
        price = self._meter.price_of(model)
        record = await self.admit(key, "forecast", model, price)
        vectors, usage = await self._meter.models.embed(model, texts, seconds)
        if price and not usage.input_tokens:
            usage = Usage(calls=usage.calls, input_tokens=_tokens_in(texts))
        record(usage)
        return vectors

    async def admit(self, key: str, purpose: Spending, item: str, price: Price | None) -> Recorder:
        """Raises if nothing is left. Otherwise make the call, and give its usage to the function that is returned."""
        payer = self._payer
        # A chat that messages pay for does not end over a tool that costs nothing.
        on_credits = payer.takes_credits(purpose) and (payer.on_credits or price != FREE)
        credits = (await self._allowances()).credits if on_credits else None
        limited = credits is not None or payer.ceiling is not None
        if limited:
            if price is None:
                raise ModelFailed("credits_exhausted", no_price(item))
            await self._require_something_left(credits)

        def record(usage: Usage) -> Usage:
            priced = (price or FREE).of(usage)
            metrics.count_usage(purpose, priced)
            self._charge(Charge(payer, key, purpose, item, priced, limited))
            return priced

        return record

    @asynccontextmanager
    async def message(self, key: str, refund_on: tuple[type[Exception], ...]) -> AsyncIterator[None]:
        """Around one reply. After a crash the reservation stays, and the successor's reply takes it."""
        payer, messages, allowances = self._payer, self._meter.messages, await self._allowances()
        limited = allowances.messages is not None or allowances.agent_messages
        held = await messages.reserve(payer, key, allowances) if limited else None
        try:
            yield
        except refund_on:
            if held:
                await messages.release(payer, key, held, refund=True)
            raise
        self._charge(Charge(payer, key, "message", "", _ONE_CALL))
        if held:
            await self.settle()
            await messages.release(payer, key, held, refund=False)

    async def refund_message(self, key: str) -> None:
        """For a reply that a crash cut short, and that nobody takes up."""
        await self.settle()
        if not await self._meter.ledger.has(self._payer.organisation_id, key):
            await self._meter.messages.release(self._payer, key, refund=True)

    async def spent_on(self, folder: str, *purposes: Spending) -> Usage:
        """What is on record, with the calls of earlier holders."""
        return await self._meter.ledger.spent_on(self._payer.organisation_id, folder, *purposes)

    async def _require_something_left(self, credits: Decimal | None) -> None:
        payer, spent = self._payer, self._meter.spent
        await self.settle()
        if credits is not None and await spent(payer.organisation_id, this_month()) >= credits:
            raise ModelFailed("credits_exhausted", "This month's credits are used up.")
        if payer.ceiling is not None and await spent(payer.organisation_id, payer.owner) >= payer.ceiling:
            raise ModelFailed("credits_exhausted", "The run's cost ceiling is used up.")

    def _allowances(self) -> Awaitable[Allowances]:
        read, self._read_ahead = self._read_ahead, None
        if read and monotonic() - self._read_at < FRESH_SECONDS:
            return read
        return self._meter.allowances(self._payer.organisation_id)

    def _charge(self, charge: Charge) -> None:
        self._unsettled.append(self._meter.ledger.record(charge))


def _tokens_in(*parts: object) -> int:
    return len(to_json(parts)) // BYTES_A_TOKEN
