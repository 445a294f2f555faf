from greenroom_common.api.addresses import Origin
from greenroom_common.api.paging import BY_NAME, Page
from greenroom_common.api.secrets import NewSecret, Secret, SecretName
from greenroom_common.storage.secrets import position_of
from greenroom_gateway.context import Calling, Paged
from greenroom_gateway.routing import needs, new_router

router = new_router("secrets")


@router.get("/secrets", **needs("editor"))
async def list_secrets(call: Calling, paging: Paged) -> Page[Secret]:
    """Names and origins. A value is never shown."""
    after = paging.position(BY_NAME) or ""
    found = await call.gateway.secrets.after(call.caller.organisation_id, after, paging.limit + 1)
    items, cursor = paging.cut(found, position_of)
    return Page[Secret](items=items, next_cursor=cursor)


@router.put("/secrets/{name}", **needs("admin"))
async def put_secret(call: Calling, name: SecretName, new: NewSecret) -> Secret:
    """A name may have a value for each of several origins."""
    return await call.gateway.secrets.put(call.caller.organisation_id, name, new)


@router.delete("/secrets/{name}", status_code=204, **needs("admin"))
async def delete_secret(call: Calling, name: SecretName, origin: Origin) -> None:
    await call.gateway.secrets.delete(call.caller.organisation_id, name, origin)
