from greenroom_common.api.access import AuditEntry, CreatedKey, Key, Me, Member, NewKey, NewMember
from greenroom_common.api.paging import Page
from greenroom_gateway.context import Calling, Filter, IdempotencyKey, Paged
from greenroom_gateway.domain.access import require_may_manage
from greenroom_gateway.routing import needs, new_router

router = new_router("access")


@router.get("/me", **needs("member"))
async def get_me(call: Calling) -> Me:
    organisation = await call.organisation()
    return Me(**dict(call.caller.as_actor()), organisation_id=organisation.id, organisation_name=organisation.name)


@router.get("/keys", **needs("admin"))
async def list_keys(call: Calling, paging: Paged) -> Page[Key]:
    """Newest first, with those that are revoked or expired."""
    return await call.gateway.keys.page(call.caller.organisation_id, paging)


@router.post("/keys", status_code=201, **needs("admin"))
async def create_key(call: Calling, new: NewKey, key: IdempotencyKey = None) -> CreatedKey:
    """The key is shown once, so a repeat gets 409 with its id. Only an owner makes an owner's key."""
    require_may_manage(call.caller, new.role)
    return await call.gateway.keys.create(call.caller.organisation_id, call.id_for("key", key), new)


@router.delete("/keys/{key_id}", status_code=204, **needs("admin"))
async def revoke_key(call: Calling, key_id: str) -> None:
    await call.gateway.keys.revoke(call.caller, key_id)


@router.get("/members", **needs("admin"))
async def list_members(call: Calling, paging: Paged) -> Page[Member]:
    """Those whose role is set here. Anyone else has the role that their token claims."""
    return await call.gateway.members.page(call.caller.organisation_id, paging)


@router.put("/members", **needs("admin"))
async def save_member(call: Calling, new: NewMember) -> Member:
    """Adds the person with this subject, or changes their role. It wins over the role that their token claims."""
    return await call.gateway.members.save(call.caller, new)


@router.delete("/members/{member_id}", status_code=204, **needs("admin"))
async def remove_member(call: Calling, member_id: str) -> None:
    """The person can then do nothing here, until they are added again."""
    await call.gateway.members.remove(call.caller, member_id)


@router.get("/audit", **needs("admin"))
async def list_audit_entries(
    call: Calling, paging: Paged, actor_id: Filter = None, operation: Filter = None
) -> Page[AuditEntry]:
    """Who changed or ran what, newest first."""
    return await call.gateway.audit.page(call.caller.organisation_id, paging, actor_id, operation)
