from typing import ClassVar

from greenroom_common.api.paging import Page, Paging
from greenroom_common.api.webhooks import CreatedWebhook, NewWebhook, Webhook
from greenroom_common.requests.base import Request


class CreateWebhook(Request[CreatedWebhook]):
    service: ClassVar[str] = "orchestrator"
    webhook_id: str
    new: NewWebhook


class ListWebhooks(Request[Page[Webhook]]):
    service: ClassVar[str] = "orchestrator"
    paging: Paging


class GetWebhook(Request[Webhook]):
    service: ClassVar[str] = "orchestrator"
    webhook_id: str


class DeleteWebhook(Request[None]):
    service: ClassVar[str] = "orchestrator"
    webhook_id: str
