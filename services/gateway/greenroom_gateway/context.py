"""What a route is given: the caller, the gateway's parts, and the conditional headers."""

import re
from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import Depends, Header, Path, Query, Request, Response

from greenroom_common.api.organisations import Organisation
from greenroom_common.api.paging import MOST_ITEMS, Paging
from greenroom_common.api.problems import EditedMeanwhile, Invalid, PreconditionRequired
from greenroom_common.digests import digest
from greenroom_common.ids import new_id
from greenroom_common.meter.meter import Meter
from greenroom_common.requests import base as port
from greenroom_common.settings import Settings
from greenroom_common.storage.secrets import SecretStore
from greenroom_gateway.accounts import Accounts
from greenroom_gateway.audit import Audit
from greenroom_gateway.domain.access import Caller
from greenroom_gateway.domain.rate import RateLimit
from greenroom_gateway.identity import Identity
from greenroom_gateway.keys import Keys
from greenroom_gateway.members import Members
from greenroom_gateway.watching import Watching


@dataclass(frozen=True, slots=True)
class Gateway:
    settings: Settings
    accounts: Accounts
    keys: Keys
    members: Members
    identity: Identity
    audit: Audit
    rate: RateLimit
    secrets: SecretStore
    meter: Meter
    services: port.Services
    watching: Watching


@dataclass(frozen=True, slots=True)
class HelperModels:
    judge: str | None
    customer: str | None


@dataclass(frozen=True, slots=True)
class Call:
    gateway: Gateway
    caller: Caller

    async def ask[Reply](self, kind: type[port.Request[Reply]], /, **fields: Any) -> Reply:
        """The organisation comes from the credential here, so no route can name another."""
        return await self.gateway.services.ask(kind(organisation_id=self.caller.organisation_id, **fields))

    async def organisation(self) -> Organisation:
        return await self.gateway.accounts.organisation(self.caller.organisation_id)

    def helper_models(self, organisation: Organisation) -> HelperModels:
        own, defaults = organisation.settings, self.gateway.settings
        return HelperModels(own.judge_model or defaults.judge_model, own.customer_model or defaults.customer_model)

    async def drafting_model(self, agent_model: str | None) -> str:
        """The judge's model also drafts. Only a local stack falls back on the agent's."""
        model = self.helper_models(await self.organisation()).judge or (
            agent_model if self.gateway.settings.local else None
        )
        if model is None:
            raise Invalid.field(
                "judge_model", "No judge model is set. Set GREENROOM_JUDGE_MODEL, or the organisation's `judge_model`"
            )
        return model

    def id_for(self, prefix: str, idempotency_key: str | None, scope: str = "") -> str:
        """The same key gives the same id, so a repeated request finds what the first one made."""
        if idempotency_key is None:
            return new_id(prefix)
        return f"{prefix}_{digest(self.caller.organisation_id, prefix, scope, idempotency_key)}"


async def _call(request: Request) -> Call:
    return Call(request.app.state.gateway, request.state.caller)


async def _paging(
    limit: Annotated[int, Query(ge=1, le=MOST_ITEMS, description="A page of large items holds fewer.")] = 50,
    cursor: Annotated[str | None, Query(max_length=1000)] = None,
) -> Paging:
    return Paging(limit=limit, cursor=cursor)


Calling = Annotated[Call, Depends(_call)]
Paged = Annotated[Paging, Depends(_paging)]
Number = Annotated[int, Path(ge=0, lt=10**9)]
Filter = Annotated[str | None, Query(min_length=1, max_length=200)]
Search = Annotated[str, Query(max_length=200, description="Part of any text or tag, in any case. Empty finds all.")]
IdempotencyKey = Annotated[
    str | None,
    Header(
        alias="Idempotency-Key",
        min_length=1,
        max_length=255,
        description="A repeat with the same key and body has no second effect.",
    ),
]
IfMatch = Annotated[str | None, Header(alias="If-Match", description="The ETag that you read, or `*` to overwrite.")]


def expected_version(if_match: str | None, *, required: bool = True) -> int | None:
    if if_match is None and required:
        raise PreconditionRequired("Send the ETag that you read as If-Match, or `If-Match: *` to overwrite.")
    if if_match is None or if_match.strip() == "*":
        return None
    if tag := re.fullmatch(r'(?:W/)?"?([0-9]{1,9})"?', if_match.strip()):
        return int(tag[1])
    raise EditedMeanwhile('If-Match is not one of our ETags, which look like "3".')


def set_etag(response: Response, version: int) -> None:
    response.headers["ETag"] = f'"{version}"'
