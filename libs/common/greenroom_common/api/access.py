"""Who may call: API keys, members, and the trail of what they did."""

from datetime import UTC, datetime
from typing import Annotated, Literal

from pydantic import AfterValidator, AwareDatetime, BeforeValidator, Field

from greenroom_common.api.base import Name, Shape, invalid
from greenroom_common.api.organisations import IssuersId, Role

CallerKind = Literal["key", "token", "operator"]


def canonical_role(name: object) -> object:
    return "editor" if name == "builder" else name


def _in_utc(time: datetime) -> datetime:
    if not 1970 < time.year < 3000:
        raise invalid("Must be a time between 1970 and 3000")
    return time.astimezone(UTC).replace(microsecond=0)


GivenRole = Annotated[
    Role,
    BeforeValidator(canonical_role, json_schema_input_type=Literal[Role, "builder"]),
    Field(description="`builder` is the same as `editor`."),
]


class NewKey(Shape):
    name: Name
    role: GivenRole
    expires_at: Annotated[AwareDatetime, AfterValidator(_in_utc)] | None = None


class Key(Shape):
    id: str
    name: str = "Owner"
    role: Role
    created_at: datetime
    expires_at: datetime | None = None
    revoked_at: datetime | None = None


class CreatedKey(Key):
    key: str = Field(repr=False)
    """Shown once. Only its hash is kept."""


class NewMember(Shape):
    subject: IssuersId
    """The `sub` of the person's tokens."""
    role: GivenRole
    name: Name | None = None


class Member(Shape):
    id: str
    subject: str
    role: Role
    name: str | None
    updated_at: datetime


class Actor(Shape):
    kind: CallerKind
    id: str
    name: str
    """A key's name, or a token's subject."""
    role: Role | Literal["operator"]


class Me(Actor):
    organisation_id: str
    organisation_name: str


class AuditEntry(Shape):
    id: str
    at: datetime
    actor: Actor
    operation: str
    """The `operationId` in the OpenAPI document."""
    target: dict[str, str]
    """The ids in the path, and the `id` and `role` of what was made or changed."""
    status: int | None
    """Null while under way, or if the request was cut off. It may then have taken effect."""
