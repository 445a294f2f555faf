from datetime import datetime
from typing import Literal

from greenroom_common.api.base import ModelName, Name, Shape

Role = Literal["member", "viewer", "editor", "admin", "owner"]


class OrganisationSettings(Shape):
    judge_model: ModelName | None = None
    """Unset, the deployment's default judges."""
    customer_model: ModelName | None = None
    """Plays simulated customers. Unset: the deployment's default, or else the judge model."""


class NewOrganisation(Shape):
    name: Name
    settings: OrganisationSettings = OrganisationSettings()


class Organisation(NewOrganisation):
    id: str
    created_at: datetime


class CreatedOrganisation(Organisation):
    owner_key: str
    """Shown once. Only its hash is kept."""
