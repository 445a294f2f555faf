from dataclasses import dataclass
from typing import Literal, get_args

from greenroom_common.api.access import Actor, CallerKind
from greenroom_common.api.organisations import Role
from greenroom_common.api.problems import Forbidden

Need = Role | Literal["operator"]

RANKS: tuple[Role, ...] = get_args(Role)


@dataclass(frozen=True, slots=True)
class Caller:
    """The credential alone decides all of this. The operator belongs to no organisation."""

    id: str
    organisation_id: str
    role: Need
    kind: CallerKind
    name: str
    requests_per_minute: int | None = None

    def as_actor(self) -> Actor:
        return Actor(kind=self.kind, id=self.id, name=self.name, role=self.role)


OPERATOR = Caller("operator", "", "operator", "operator", "operator")


def require(caller: Caller, need: Need) -> None:
    if need == "operator" or caller.role == "operator":
        if need != caller.role:
            wanted = "the operator's key" if need == "operator" else "an organisation's key, not the operator's"
            raise Forbidden(f"This needs {wanted}.")
    elif RANKS.index(caller.role) < RANKS.index(need):
        raise Forbidden(f"This needs the role {need} or higher, and you have {caller.role}.")


def require_may_manage(caller: Caller, *roles: Role | None) -> None:
    """`roles` are those that a key or a member has before and after the change."""
    if "owner" in roles and caller.role != "owner":
        raise Forbidden("Only an owner makes, changes or removes an owner or an owner's key.")


def role_of_person(claimed: Role, recorded: Role | None, *, recorded_by_owner: bool) -> Role:
    """The record wins, except that an admin's record cannot demote someone whom the issuer calls an owner."""
    if recorded is None or (claimed == "owner" and not recorded_by_owner):
        return claimed
    return recorded
