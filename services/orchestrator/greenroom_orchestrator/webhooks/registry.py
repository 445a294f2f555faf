"""An organisation's webhooks are one row, so their limit is exact and finding them is one read by id."""

from collections.abc import Sequence

from greenroom_common import clock
from greenroom_common.api.paging import BY_TIME, Page
from greenroom_common.api.problems import Conflict, Invalid, NotFound
from greenroom_common.api.webhooks import MOST_WEBHOOKS, CreatedWebhook, Delivery, Webhook
from greenroom_common.ids import new_id
from greenroom_common.requests.webhooks import CreateWebhook, DeleteWebhook, GetWebhook, ListWebhooks
from greenroom_common.storage import mongo
from greenroom_common.storage.mongo import Database, Row
from greenroom_common.storage.secrets import SecretStore
from greenroom_orchestrator.webhooks.queue import DeliveryQueue
from greenroom_orchestrator.webhooks.signing import new_secret

FORMAT = 1


class Registry:
    def __init__(self, database: Database, secrets: SecretStore, queue: DeliveryQueue) -> None:
        self._rows = database["orchestrator.webhooks"]
        self._secrets, self._queue = secrets, queue

    async def create(self, request: CreateWebhook) -> CreatedWebhook:
        organisation_id, new, stamp = request.organisation_id, request.new, new_id("write")
        webhook = Webhook(
            id=request.webhook_id, url=new.url, event_types=sorted(set(new.event_types)), created_at=clock.now()
        )
        # The secret goes first, so that no crash leaves a webhook that cannot sign.
        secret = await self._secrets.keep_signing_secret(organisation_id, webhook.id, new_secret())
        stored = await self._add(organisation_id, {**dict(webhook), "write": stamp})
        if stored is None:
            await self._secrets.delete_signing_secret(organisation_id, webhook.id)
            raise Invalid.field("url", f"An organisation can have at most {MOST_WEBHOOKS} webhooks", MOST_WEBHOOKS)
        if stored["write"] != stamp:
            raise Conflict(
                f"This Idempotency-Key has made {webhook.id}, whose secret is shown only once. Delete it if it is lost."
            )
        return CreatedWebhook(**dict(webhook), secret=secret)

    async def page(self, request: ListWebhooks) -> Page[Webhook]:
        [webhooks] = await self.of([request.organisation_id])
        position = request.paging.position(BY_TIME)
        following = [each for each in webhooks if position is None or (each.created_at, each.id) < position]
        following.sort(key=lambda each: (each.created_at, each.id), reverse=True)
        items, cursor = request.paging.cut(following, lambda each: (each.created_at, each.id))
        return Page[Webhook](items=items, next_cursor=cursor)

    async def get(self, request: GetWebhook) -> Webhook:
        if webhook := await self.find(request.organisation_id, request.webhook_id):
            return webhook
        raise NotFound("There is no such webhook.")

    async def delete(self, request: DeleteWebhook) -> None:
        organisation_id, webhook_id = request.organisation_id, request.webhook_id
        pulled = await self._rows.update_one({"_id": organisation_id}, {"$pull": {"webhooks": {"id": webhook_id}}})
        # Also when it is gone already, so that a repeat finishes what a crash cut short.
        await self._secrets.delete_signing_secret(organisation_id, webhook_id)
        await self._queue.drop(organisation_id, webhook_id)
        if not pulled.modified_count:
            raise NotFound("There is no such webhook.")

    async def of(self, organisation_ids: Sequence[str]) -> list[list[Webhook]]:
        return [
            [Webhook.model_validate(each, extra="ignore") for each in row["webhooks"]] if row else []
            for row in await mongo.find_each(self._rows, organisation_ids)
        ]

    async def find(self, organisation_id: str, webhook_id: str) -> Webhook | None:
        [webhooks] = await self.of([organisation_id])
        return next((each for each in webhooks if each.id == webhook_id), None)

    async def show(self, organisation_id: str, webhook_id: str, last: Delivery) -> None:
        not_overtaken = {"id": webhook_id, "last_delivery.at": {"$not": {"$gt": last.at}}}
        await self._rows.update_one(
            {"_id": organisation_id, "webhooks": {"$elemMatch": not_overtaken}},
            {"$set": {"webhooks.$.last_delivery": dict(last)}},
        )

    async def _add(self, organisation_id: str, entry: Row) -> Row | None:
        """Returns the entry that has this id afterwards, or None if there was no room."""
        own = {"_id": organisation_id}
        empty: Row = {**own, "format": FORMAT, "organisation_id": organisation_id, "webhooks": []}
        await mongo.insert_absent(self._rows, [empty])
        has_room = {**own, "webhooks.id": {"$ne": entry["id"]}, f"webhooks.{MOST_WEBHOOKS - 1}": {"$exists": False}}
        await mongo.through_outages(lambda: self._rows.update_one(has_room, {"$push": {"webhooks": entry}}))
        row = await self._rows.find_one(own) or empty
        return next((each for each in row["webhooks"] if each["id"] == entry["id"]), None)
