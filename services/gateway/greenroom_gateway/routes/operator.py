from greenroom_common.api.access import AuditEntry, CreatedKey
from greenroom_common.api.organisations import ExternalIdentity, Organisation, OrganisationLimits
from greenroom_common.api.paging import Page
from greenroom_common.api.secrets import Rotation
from greenroom_gateway.context import Calling, Filter, Paged
from greenroom_gateway.routing import needs, new_router

router = new_router("operator")


@router.get("/organisations", **needs("operator"))
async def list_organisations(call: Calling, paging: Paged) -> Page[Organisation]:
    """Newest first."""
    return await call.gateway.accounts.page(paging)


@router.put("/organisations/{organisation_id}/limits", **needs("operator"))
async def set_limits(call: Calling, organisation_id: str, limits: OrganisationLimits) -> Organisation:
    """A run keeps the cap that held at its start."""
    return await call.gateway.accounts.change(organisation_id, dict(limits))


@router.put("/organisations/{organisation_id}/external-id", **needs("operator"))
async def set_external_id(call: Calling, organisation_id: str, identity: ExternalIdentity) -> Organisation:
    return await call.gateway.accounts.change(organisation_id, dict(identity))


@router.post("/organisations/{organisation_id}/owner-keys", status_code=201, **needs("operator"))
async def create_owner_key(call: Calling, organisation_id: str) -> CreatedKey:
    """For an organisation that has lost its way in. Its audit trail shows this."""
    await call.gateway.accounts.organisation(organisation_id)
    return await call.gateway.keys.create_for_owner(organisation_id)


@router.post("/operator/secret-rotations", **needs("operator"))
async def rotate_secrets(call: Calling) -> Rotation:
    """Encrypts every secret again under the first of GREENROOM_SECRET_KEYS. Doing it again changes nothing."""
    return await call.gateway.secrets.rotate()


@router.get("/operator/audit", **needs("operator"))
async def list_operator_audit_entries(call: Calling, paging: Paged, operation: Filter = None) -> Page[AuditEntry]:
    """What was done with the operator's key, newest first."""
    return await call.gateway.audit.page(call.caller.organisation_id, paging, None, operation)
