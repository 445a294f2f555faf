"""Keys, members, secrets and budgets."""

from fastapi import APIRouter, Response

from greenroom_common.api.access import NewKey, NewMember
from greenroom_common.api.budgets import Allowances
from greenroom_common.api.problems import Forbidden
from greenroom_console.domain.addresses import url
from greenroom_console.visit import Visiting

router = APIRouter(prefix="/admin")


@router.get("/keys")
def list_keys(visit: Visiting) -> Response:
    return visit.show("admin/keys", keys=list(visit.api.api_keys()), created=None)


@router.post("/keys")
def create_key(visit: Visiting) -> Response:
    last_day = visit.form.optional("expires_at")
    new = NewKey(name=visit.form["name"], role=visit.form["role"], expires_at=last_day and f"{last_day}T23:59:59Z")
    created = visit.api.create_key(new)
    return visit.show("admin/keys", keys=list(visit.api.api_keys()), created=created)


@router.post("/keys/{key_id}/revoke")
def revoke_key(visit: Visiting, key_id: str) -> Response:
    visit.api.revoke_key(key_id)
    return visit.go(url("admin", "keys", done="changed"))


@router.get("/members")
def list_members(visit: Visiting) -> Response:
    return visit.show("admin/members", members=list(visit.api.members()))


@router.post("/members")
def save_member(visit: Visiting) -> Response:
    form = visit.form
    visit.api.save_member(NewMember(subject=form["subject"].strip(), role=form["role"], name=form.optional("name")))
    return visit.go(url("admin", "members", done="changed"))


@router.post("/members/{member_id}/remove")
def remove_member(visit: Visiting, member_id: str) -> Response:
    visit.api.remove_member(member_id)
    return visit.go(url("admin", "members", done="changed"))


@router.get("/secrets")
def list_secrets(visit: Visiting) -> Response:
    if not visit.is_admin:  # the API lets an editor list them, but every control here is an admin's
        raise Forbidden(visit._("This page is for admins."))
    return visit.show("admin/secrets", secrets=list(visit.api.secrets()))


@router.post("/secrets")
def save_secret(visit: Visiting) -> Response:
    visit.api.put_secret(visit.form["name"].strip(), visit.form["origin"].strip(), visit.form["value"])
    return visit.go(url("admin", "secrets", done="changed"))


@router.post("/secrets/{name}/delete")
def delete_secret(visit: Visiting, name: str) -> Response:
    visit.api.delete_secret(name, visit.form["origin"])
    return visit.go(url("admin", "secrets", done="changed"))


@router.get("/budgets")
def show_budgets(visit: Visiting) -> Response:
    usage, names = visit.api.usage(visit.query.optional("month")), {each.id: each.name for each in visit.api.agents()}
    return visit.show("admin/budgets", usage=usage, names=names)


@router.post("/budgets")
def save_budgets(visit: Visiting) -> Response:
    form = visit.form
    own = {agent_id: limit for agent_id in form.all("agent") if (limit := form.optional(f"messages.{agent_id}"))}
    visit.api.set_allowances(
        Allowances(credits=form.optional("credits"), messages=form.optional("messages"), agent_messages=own)
    )
    return visit.go(url("admin", "budgets", done="changed"))
