from collections.abc import Iterator, Sequence

from greenroom.transport import Transport, once, path
from greenroom_common.api.events import EventType
from greenroom_common.api.webhooks import CreatedWebhook, NewWebhook, Webhook


class WebhookOperations:
    _api: Transport

    def create_webhook(
        self, url: str, event_types: Sequence[EventType] | None = None, idempotency_key: str | None = None
    ) -> CreatedWebhook:
        """With no `event_types`, it is sent all. The reply's `secret` is shown only this once."""
        new = NewWebhook(url=url) if event_types is None else NewWebhook(url=url, event_types=event_types)
        return self._api.call(CreatedWebhook, "POST", path("webhooks"), new, once(idempotency_key))

    def webhooks(self) -> Iterator[Webhook]:
        """Newest first."""
        return self._api.pages(Webhook, path("webhooks"))

    def webhook(self, webhook_id: str) -> Webhook:
        return self._api.call(Webhook, "GET", path("webhooks", webhook_id))

    def delete_webhook(self, webhook_id: str) -> None:
        self._api.send("DELETE", path("webhooks", webhook_id))
