from dataclasses import dataclass
from typing import Literal, get_args

from greenroom_common.api.organisations import Role
from greenroom_common.api.problems import Forbidden

Need = Role | Literal["operator"]

_RANKS: tuple[Role, ...] = get_args(Role)


@dataclass(frozen=True, slots=True)
class Caller:
    """The credential alone decides all of this. The operator belongs to no organisation."""

    id: str
    organisation_id: str
    role: Need


OPERATOR = Caller("operator", "", "operator")


def require(caller: Caller, need: Need) -> None:
    if need == "operator" or caller.role == "operator":
        if need != caller.role:
            wanted = "the operator's key" if need == "operator" else "an organisation's key, not the operator's"
            raise Forbidden(f"This needs {wanted}.")
    elif _RANKS.index(caller.role) < _RANKS.index(need):
        raise Forbidden(f"This needs the role {need} or higher, and you have {caller.role}.")
