from greenroom_common.api.organisations import (
    CreatedOrganisation,
    NewOrganisation,
    Organisation,
    OrganisationSettings,
)
from greenroom_gateway.context import Calling, IdempotencyKey
from greenroom_gateway.routing import needs, new_router

router = new_router("organisations")


@router.post("/organisations", status_code=201, **needs("operator"))
async def create_organisation(call: Calling, new: NewOrganisation, key: IdempotencyKey = None) -> CreatedOrganisation:
    """A repeat makes no second organisation, but does make another owner's key: the first is not kept."""
    organisation = await call.gateway.accounts.create_organisation(call.id_for("org", key), new)
    owner = await call.gateway.keys.create_for_owner(organisation.id)
    return CreatedOrganisation(**dict(organisation), owner_key=owner.key)


@router.get("/organisation", **needs("viewer"))
async def get_organisation(call: Calling) -> Organisation:
    return await call.gateway.accounts.organisation(call.caller.organisation_id)


@router.put("/organisation/settings", **needs("admin"))
async def save_settings(call: Calling, settings: OrganisationSettings) -> Organisation:
    await call.gateway.accounts.save_settings(call.caller.organisation_id, settings)
    return await get_organisation(call)
