"""What a verified token says about its bearer."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from greenroom_common.api.access import canonical_role
from greenroom_common.api.organisations import Role
from greenroom_common.api.problems import Unauthenticated
from greenroom_gateway.domain.access import RANKS


@dataclass(frozen=True, slots=True)
class Person:
    subject: str
    organisation: str
    """Its id, or its external id."""
    role: Role


def person_in(claims: Mapping[str, Any], organisation_claim: str, role_claim: str) -> Person:
    named = _listed(_at(claims, organisation_claim))
    if len(named) != 1 or type(named[0]) not in {str, int}:
        raise Unauthenticated(f"The token's claim {organisation_claim} must name one organisation.")
    if not claims["sub"]:
        raise Unauthenticated("The token names no subject.")
    roles = [canonical_role(each) for each in _listed(_at(claims, role_claim))]
    return Person(claims["sub"], str(named[0]), next((role for role in reversed(RANKS) if role in roles), "member"))


def _listed(value: object) -> list[object]:
    return value if isinstance(value, list) else [value]


def _at(claims: object, path: str) -> object:
    """Follows a dotted path. A name may hold dots itself, as `https://example.com/role` does."""
    if not isinstance(claims, Mapping):
        return None
    if path in claims:
        return claims[path]
    inner = (_at(value, path[len(name) + 1 :]) for name, value in claims.items() if path.startswith(f"{name}."))
    return next((found for found in inner if found is not None), None)
