"""Prices, allowances and what is left of them. Calls go through a `Tab`."""

from collections.abc import Awaitable, Iterable
from decimal import Decimal

from bson import Decimal128

from greenroom_common.api.budgets import Allowances, UsageReport
from greenroom_common.api.problems import Invalid
from greenroom_common.batching import Batcher
from greenroom_common.meter.charges import Price, no_price
from greenroom_common.meter.ledger import Ledger, money, this_month
from greenroom_common.meter.messages import MessageCounts
from greenroom_common.models.client import ModelClient
from greenroom_common.settings import Settings
from greenroom_common.storage import mongo
from greenroom_common.storage.mongo import Database, Row

FORMAT = 1
_UNLIMITED = Allowances()


class Meter:
    def __init__(self, database: Database, settings: Settings, models: ModelClient) -> None:
        self.ledger = Ledger(database)
        self.messages = MessageCounts(self.ledger)
        self._allowances = database["meter.allowances"]
        self._prices = settings.prices
        self.models = models
        self._allowance_reader: Batcher[str, Allowances] = Batcher(self._read_allowances)
        self._total_reader: Batcher[str, Row | None] = Batcher(
            lambda ids: mongo.find_each(self.ledger.totals, ids, {"spent": 1})
        )

    def price_of(self, *names: str) -> Price | None:
        return next((self._prices[name] for name in names if name in self._prices), None)

    async def require_prices(
        self, organisation_id: str, models: Iterable[tuple[str, str]], ceiling: Decimal | None
    ) -> None:
        """Each model comes after the field that chose it."""
        unpriced = [(field, model) for field, model in models if model not in self._prices]
        if unpriced and (ceiling is not None or (await self.allowances(organisation_id)).credits is not None):
            field, model = unpriced[0]
            raise Invalid.field(field, no_price(model))

    def allowances(self, organisation_id: str) -> Awaitable[Allowances]:
        """The read begins at once."""
        return self._allowance_reader.submit(organisation_id)

    async def set_allowances(self, organisation_id: str, allowances: Allowances) -> None:
        month = this_month()
        lines = await self.ledger.lines(organisation_id, month, settled=True)
        spent = sum((line.credits for line in lines), Decimal(0))
        await self.messages.catch_up(organisation_id, lines)
        await self.ledger.totals.update_one(
            {"_id": f"{organisation_id}/{month}"},
            {"$max": {"spent": Decimal128(spent)}, "$set": {"organisation_id": organisation_id}},
            upsert=True,
        )
        row = {"format": FORMAT, "organisation_id": organisation_id, "allowances": allowances.model_dump_json()}
        await self._allowances.replace_one({"_id": organisation_id}, row, upsert=True)

    async def left(self, organisation_id: str, agent_id: str) -> tuple[Decimal | None, int | None]:
        """Credits and messages. None is unlimited."""
        allowances, spent = await self.allowances(organisation_id), await self.spent(organisation_id, this_month())
        credits = None if allowances.credits is None else max(Decimal(0), allowances.credits - spent)
        return credits, await self.messages.left(organisation_id, agent_id, allowances)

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

    async def spent(self, organisation_id: str, total: str) -> Decimal:
        row = await self._total_reader.submit(f"{organisation_id}/{total}")
        return money(row["spent"]) if row else Decimal(0)

    async def _read_allowances(self, organisation_ids: list[str]) -> list[Allowances]:
        rows = await mongo.find_each(self._allowances, organisation_ids)
        return [Allowances.model_validate_json(row["allowances"]) if row else _UNLIMITED for row in rows]
