import re
from datetime import datetime
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from greenroom_common.api.base import ModelName, Name, Shape, invalid
from greenroom_common.api.problems import Invalid

Role = Literal["member", "viewer", "editor", "admin", "owner"]

ORGANISATION_ID = re.compile(r"org_(?:[0-9a-f]{24}|local)")


def _unlike_our_ids(name: str) -> str:
    if ORGANISATION_ID.fullmatch(name):
        raise invalid("Must not have the form of a Greenroom organisation's id")
    return name


IssuersId = Annotated[str, Field(min_length=1, max_length=255, pattern=r"^[^\x00-\x1f\x7f]+$")]
ExternalId = Annotated[IssuersId, AfterValidator(_unlike_our_ids)]


class OrganisationSettings(Shape):
    judge_model: ModelName | None = None
    """Unset, the deployment's default judges."""
    customer_model: ModelName | None = None
    """Plays simulated customers. Unset: the deployment's default, or else the judge model."""
    allowed_models: Annotated[list[ModelName], Field(max_length=500)] | None = None
    """The models that agents may run on, and that an editor may name. Unset, any."""
    keep_last_runs: Annotated[int, Field(ge=1, le=1_000_000)] | None = None
    """For each agent and label. Unset, history is kept."""

    def require_allowed(self, model: str | None, field: str) -> None:
        if model and self.allowed_models is not None and model not in self.allowed_models:
            allowed = ", ".join(self.allowed_models[:20]) or "none"
            raise Invalid.field(field, f"The organisation does not allow {model}. It allows: {allowed}")


class OrganisationLimits(Shape):
    max_concurrent_cases: Annotated[int, Field(ge=1, le=100_000)] | None = None
    """Across all its runs. Only the operator sets it."""
    requests_per_minute: Annotated[int, Field(ge=1, le=100_000_000)] | None = None
    """On each gateway replica. Unset, the deployment's default. Only the operator sets it."""


class ExternalIdentity(Shape):
    external_id: ExternalId | None
    """What the issuer's tokens call the organisation."""


class NewOrganisation(OrganisationLimits):
    name: Name
    settings: OrganisationSettings = OrganisationSettings()
    external_id: ExternalId | None = None
    """What the issuer's tokens call it. Only the operator sets it."""


class Organisation(NewOrganisation):
    id: str
    created_at: datetime


class CreatedOrganisation(Organisation):
    owner_key: str
    """Shown once. Only its hash is kept."""
