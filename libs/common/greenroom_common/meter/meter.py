from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Sequence
from contextlib import asynccontextmanager
from dataclasses import replace
from decimal import Decimal

from bson import Decimal128
from pydantic_core import to_json

from greenroom_common import metrics
from greenroom_common.api.budgets import Allowances, Spending, UsageReport
from greenroom_common.api.outcomes import Usage
from greenroom_common.api.problems import Invalid
from greenroom_common.batching import Batcher
from greenroom_common.meter.charges import FREE, Charge, Payer, Price
from greenroom_common.meter.ledger import Ledger, money, this_month
from greenroom_common.meter.messages import MessageCounts
from greenroom_common.models.calls import Completion, ModelCall, ModelFailed
from greenroom_common.models.client import ModelClient
from greenroom_common.settings import Settings
from greenroom_common.storage import mongo
from greenroom_common.storage.mongo import Database, Row

FORMAT = 1
BYTES_A_TOKEN = 4
_UNLIMITED, _ONE_CALL = Allowances(), Usage(calls=1)

Recorder = Callable[[Usage], Awaitable[Usage]]


class Meter:
    def __init__(self, database: Database, settings: Settings, models: ModelClient) -> None:
        self.ledger = Ledger(database)
        self._messages = MessageCounts(self.ledger)
        self._allowances = database["meter.allowances"]
        self._prices = settings.prices
        self._models = models
        self._allowance_reader: Batcher[str, Row | None] = Batcher(lambda ids: mongo.find_each(self._allowances, ids))
        self._total_reader: Batcher[str, Row | None] = Batcher(
            lambda ids: mongo.find_each(self.ledger.totals, ids, {"spent": 1})
        )

    async def complete(self, payer: Payer, key: str, purpose: Spending, call: ModelCall) -> Completion:
        """A model call that is allowed, priced and recorded."""
        record = await self.admit(payer, key, purpose, call.model, self._prices.get(call.model))
        completion = await self._models.complete(call)
        usage = completion.usage
        if not usage.input_tokens and call.model in self._prices:  # an endpoint that reports none is not free
            written = _tokens_in(completion.text, [each.arguments for each in completion.calls])
            usage = Usage(calls=1, input_tokens=_tokens_in(call.messages), output_tokens=written)
        charged = await record(usage)
        return completion if charged is completion.usage else replace(completion, usage=charged)

    async def embed(
        self, payer: Payer, key: str, model: str, texts: Sequence[str], seconds: float
    ) -> tuple[list[list[float]], Usage]:
        record = await self.admit(payer, key, "forecast", model, self._prices.get(model))
        vectors, usage = await self._models.embed(model, texts, seconds)
        if not usage.input_tokens and model in self._prices:
            usage = Usage(calls=usage.calls, input_tokens=_tokens_in(texts))
        return vectors, await record(usage)

    def price_of(self, *names: str) -> Price | None:
        return next((self._prices[name] for name in names if name in self._prices), None)

    async def admit(self, payer: Payer, key: str, purpose: Spending, item: str, price: Price | None) -> Recorder:
        """Raises if nothing is left. Otherwise make the call, and give its usage to the function that is returned."""
        # A chat that messages pay for does not end over a tool that costs nothing.
        on_credits = payer.takes_credits(purpose) and (payer.on_credits or price != FREE)
        credits = (await self.allowances(payer.organisation_id)).credits if on_credits else None
        limited = credits is not None or payer.ceiling is not None
        if limited and price is None:
            raise ModelFailed("credits_exhausted", _no_price(item))
        if credits is not None and await self._spent(payer.organisation_id, this_month()) >= credits:
            raise ModelFailed("credits_exhausted", "This month's credits are used up.")
        if payer.ceiling is not None and await self._spent(payer.organisation_id, payer.owner) >= payer.ceiling:
            raise ModelFailed("credits_exhausted", "The run's cost ceiling is used up.")

        async def record(usage: Usage) -> Usage:
            priced = (price or FREE).of(usage)
            metrics.count_usage(purpose, priced)
            return await self.ledger.record(Charge(payer, key, purpose, item, priced, limited))

        return record

    @asynccontextmanager
    async def message(self, payer: Payer, key: str, refund_on: tuple[type[Exception], ...]) -> AsyncIterator[None]:
        """Around one reply. After a crash the reservation stays, and the successor's reply takes it."""
        allowances = await self.allowances(payer.organisation_id)
        limited = allowances.messages is not None or allowances.agent_messages
        held = await self._messages.reserve(payer, key, allowances) if limited else None
        try:
            yield
        except refund_on:
            if held:
                await self._messages.release(payer, key, held, refund=True)
            raise
        await self.ledger.record(Charge(payer, key, "message", "", _ONE_CALL))
        if held:
            await self._messages.release(payer, key, held, refund=False)

    async def refund_message(self, payer: Payer, key: str) -> None:
        """For a reply that a crash cut short, and that nobody takes up."""
        if not await self.ledger.has(payer.organisation_id, key):
            await self._messages.release(payer, key, refund=True)

    async def require_prices(
        self, organisation_id: str, models: Iterable[tuple[str, str]], ceiling: Decimal | None
    ) -> None:
        """Each model comes after the field that chose it."""
        unpriced = [(field, model) for field, model in models if model not in self._prices]
        if unpriced and (ceiling is not None or (await self.allowances(organisation_id)).credits is not None):
            field, model = unpriced[0]
            raise Invalid.field(field, _no_price(model))

    async def allowances(self, organisation_id: str) -> Allowances:
        row = await self._allowance_reader.submit(organisation_id)
        return Allowances.model_validate_json(row["allowances"]) if row else _UNLIMITED

    async def set_allowances(self, organisation_id: str, allowances: Allowances) -> None:
        month = this_month()
        lines = await self.ledger.lines(organisation_id, month, settled=True)
        spent = sum((line.credits for line in lines), Decimal(0))
        await self._messages.catch_up(organisation_id, lines)
        await self.ledger.totals.update_one(
            {"_id": f"{organisation_id}/{month}"},
            {"$max": {"spent": Decimal128(spent)}, "$set": {"organisation_id": organisation_id}},
            upsert=True,
        )
        row = {"format": FORMAT, "organisation_id": organisation_id, "allowances": allowances.model_dump_json()}
        await self._allowances.replace_one({"_id": organisation_id}, row, upsert=True)

    async def left(self, organisation_id: str, agent_id: str) -> tuple[Decimal | None, int | None]:
        """Credits and messages. None is unlimited."""
        allowances, spent = await self.allowances(organisation_id), await self._spent(organisation_id, this_month())
        credits = None if allowances.credits is None else max(Decimal(0), allowances.credits - spent)
        return credits, await self._messages.left(organisation_id, agent_id, allowances)

    async def report(self, organisation_id: str, month: str) -> UsageReport:
        lines = await self.ledger.lines(organisation_id, month)
        return UsageReport(
            month=month,
            allowances=await self.allowances(organisation_id),
            cost=sum((line.usage.cost for line in lines), Decimal(0)),
            credits_used=sum((line.credits for line in lines), Decimal(0)),
            messages_used=sum(line.usage.calls for line in lines if line.purpose == "message"),
            lines=lines,
        )

    async def _spent(self, organisation_id: str, total: str) -> Decimal:
        row = await self._total_reader.submit(f"{organisation_id}/{total}")
        return money(row["spent"]) if row else Decimal(0)


def _tokens_in(*parts: object) -> int:
    return len(to_json(parts)) // BYTES_A_TOKEN


def _no_price(model: str) -> str:
    return f"{model} has no price, so it cannot be used under a limit on cost. The operator sets GREENROOM_PRICES."
