from collections.abc import Iterator

from greenroom.transport import Transport, once, path
from greenroom_common.api.access import AuditEntry, CreatedKey, Key, Me, Member, NewKey, NewMember
from greenroom_common.api.organisations import (
    CreatedOrganisation,
    ExternalIdentity,
    NewOrganisation,
    Organisation,
    OrganisationLimits,
    OrganisationSettings,
)
from greenroom_common.api.secrets import NewSecret, Rotation, Secret


class OrganisationOperations:
    _api: Transport

    def create_organisation(self, new: NewOrganisation, idempotency_key: str | None = None) -> CreatedOrganisation:
        """Needs the operator's key."""
        return self._api.call(CreatedOrganisation, "POST", path("organisations"), new, once(idempotency_key))

    def organisations(self) -> Iterator[Organisation]:
        """Needs the operator's key."""
        return self._api.pages(Organisation, path("organisations"))

    def set_limits(self, organisation_id: str, limits: OrganisationLimits) -> Organisation:
        """Needs the operator's key."""
        return self._api.call(Organisation, "PUT", path("organisations", organisation_id, "limits"), limits)

    def set_external_id(self, organisation_id: str, external_id: str | None) -> Organisation:
        """Needs the operator's key."""
        url = path("organisations", organisation_id, "external-id")
        return self._api.call(Organisation, "PUT", url, ExternalIdentity(external_id=external_id))

    def create_owner_key(self, organisation_id: str) -> CreatedKey:
        """Needs the operator's key."""
        return self._api.call(CreatedKey, "POST", path("organisations", organisation_id, "owner-keys"))

    def rotate_secrets(self) -> Rotation:
        """Needs the operator's key."""
        return self._api.call(Rotation, "POST", path("operator", "secret-rotations"))

    def me(self) -> Me:
        return self._api.call(Me, "GET", path("me"))

    def api_keys(self) -> Iterator[Key]:
        return self._api.pages(Key, path("keys"))

    def create_key(self, new: NewKey, idempotency_key: str | None = None) -> CreatedKey:
        return self._api.call(CreatedKey, "POST", path("keys"), new, once(idempotency_key))

    def revoke_key(self, key_id: str) -> None:
        self._api.send("DELETE", path("keys", key_id))

    def members(self) -> Iterator[Member]:
        return self._api.pages(Member, path("members"))

    def save_member(self, new: NewMember) -> Member:
        return self._api.call(Member, "PUT", path("members"), new)

    def remove_member(self, member_id: str) -> None:
        self._api.send("DELETE", path("members", member_id))

    def audit(self, *, actor_id: str | None = None, operation: str | None = None) -> Iterator[AuditEntry]:
        """Newest first."""
        return self._api.pages(AuditEntry, path("audit"), actor_id=actor_id, operation=operation)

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
