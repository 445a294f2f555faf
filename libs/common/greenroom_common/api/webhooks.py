"""Addresses that are sent an organisation's run events."""

from datetime import datetime
from typing import Annotated, Literal, get_args

from pydantic import Field

from greenroom_common.api.addresses import Url
from greenroom_common.api.base import Shape
from greenroom_common.api.events import EventType

MOST_WEBHOOKS = 10


class NewWebhook(Shape):
    url: Url
    event_types: Annotated[list[EventType], Field(min_length=1, max_length=20)] = list(get_args(EventType))


class Delivery(Shape):
    """One attempt to deliver one event."""

    event_id: str
    event_type: EventType
    attempt: int
    at: datetime
    status: Literal["delivered", "retrying", "given_up"]
    response_status: int | None
    detail: str | None
    """Why it was not delivered."""
    next_attempt_at: datetime | None


class Webhook(Shape):
    id: str
    url: str
    event_types: list[EventType]
    created_at: datetime
    last_delivery: Delivery | None = None


class CreatedWebhook(Webhook):
    secret: str = Field(repr=False)
    """Shown once. Give it to a Standard Webhooks library to verify deliveries."""
