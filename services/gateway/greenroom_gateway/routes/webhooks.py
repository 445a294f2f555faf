from greenroom_common.api.paging import Page
from greenroom_common.api.webhooks import CreatedWebhook, NewWebhook, Webhook
from greenroom_common.requests.webhooks import CreateWebhook, DeleteWebhook, GetWebhook, ListWebhooks
from greenroom_gateway.context import Calling, IdempotencyKey, Paged
from greenroom_gateway.routing import needs, new_router

router = new_router("webhooks")


@router.get("/webhooks", **needs("admin"))
async def list_webhooks(call: Calling, paging: Paged) -> Page[Webhook]:
    """Newest first, each with its last delivery."""
    return await call.ask(ListWebhooks, paging=paging)


@router.post("/webhooks", status_code=201, **needs("admin"))
async def create_webhook(call: Calling, new: NewWebhook, key: IdempotencyKey = None) -> CreatedWebhook:
    """It is sent each `RunEvent` of its types. The secret is shown once, so a repeat gets 409 with the id."""
    return await call.ask(CreateWebhook, webhook_id=call.id_for("webhook", key), new=new)


@router.get("/webhooks/{webhook_id}", **needs("admin"))
async def get_webhook(call: Calling, webhook_id: str) -> Webhook:
    return await call.ask(GetWebhook, webhook_id=webhook_id)


@router.delete("/webhooks/{webhook_id}", status_code=204, **needs("admin"))
async def delete_webhook(call: Calling, webhook_id: str) -> None:
    """With the deliveries that are still waiting."""
    await call.ask(DeleteWebhook, webhook_id=webhook_id)
