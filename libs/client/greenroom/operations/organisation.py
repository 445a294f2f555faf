from collections.abc import Iterator

from greenroom.transport import Transport, once, path
from greenroom_common.api.organisations import (
    CreatedOrganisation,
    NewOrganisation,
    Organisation,
    OrganisationSettings,
)
from greenroom_common.api.secrets import NewSecret, Secret


class OrganisationOperations:
    _api: Transport

    def create_organisation(self, new: NewOrganisation, idempotency_key: str | None = None) -> CreatedOrganisation:
        """Needs the operator's key."""
        return self._api.call(CreatedOrganisation, "POST", path("organisations"), new, once(idempotency_key))

    def organisation(self) -> Organisation:
        return self._api.call(Organisation, "GET", path("organisation"))

    def save_settings(self, settings: OrganisationSettings) -> Organisation:
        return self._api.call(Organisation, "PUT", path("organisation", "settings"), settings)

    def secrets(self) -> Iterator[Secret]:
        return self._api.pages(Secret, path("secrets"))

    def put_secret(self, name: str, origin: str, value: str) -> Secret:
        return self._api.call(Secret, "PUT", path("secrets", name), NewSecret(origin=origin, value=value))

    def delete_secret(self, name: str, origin: str) -> None:
        self._api.send("DELETE", path("secrets", name), origin=origin)
