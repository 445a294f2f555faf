"""From a credential to a caller. Nothing is cached, so a revocation holds at once on every replica."""

import hmac

from greenroom_common.api.problems import Unauthenticated
from greenroom_common.settings import Settings
from greenroom_gateway.accounts import Accounts
from greenroom_gateway.domain.access import OPERATOR, Caller
from greenroom_gateway.domain.claims import person_in
from greenroom_gateway.issuer import Issuer
from greenroom_gateway.keys import Keys, hashed
from greenroom_gateway.members import Members, member_id

CREDENTIAL_CHARACTERS = 16_384


class Identity:
    def __init__(self, settings: Settings, accounts: Accounts, keys: Keys, members: Members) -> None:
        self._settings, self._accounts, self._keys, self._members = settings, accounts, keys, members
        self._operator = hashed(settings.operator_key.get_secret_value()) if settings.operator_key else ""
        url, audience = settings.oidc_issuer, settings.oidc_audience
        self._issuer = Issuer(url, audience) if url and audience else None

    async def identify(self, authorization: str) -> Caller:
        scheme, _, credential = authorization.partition(" ")
        credential = credential.strip()
        if scheme.lower() != "bearer" or not 0 < len(credential) <= CREDENTIAL_CHARACTERS:
            raise Unauthenticated("Send an API key or a token as `Authorization: Bearer KEY`.")
        if hmac.compare_digest(hashed(credential), self._operator):
            return OPERATOR
        if self._issuer and credential.count(".") == 2:
            return await self._by_token(self._issuer, credential)
        return await self._by_key(credential)

    async def _by_key(self, secret: str) -> Caller:
        organisation_id, key = await self._keys.holder(secret)
        organisation = await self._accounts.find(organisation_id)
        if organisation is None:
            raise Unauthenticated("This API key is not known.")
        return Caller(key.id, organisation.id, key.role, "key", key.name, organisation.requests_per_minute)

    async def _by_token(self, issuer: Issuer, token: str) -> Caller:
        claims = await issuer.verified_claims(token)
        person = person_in(claims, self._settings.oidc_organisation_claim, self._settings.oidc_role_claim)
        organisation = await self._accounts.named(person.organisation)
        if organisation is None:
            raise Unauthenticated("The token's organisation is not known here.")
        person_id = member_id(organisation.id, person.subject)
        role = await self._members.role(person_id, person.role)
        return Caller(person_id, organisation.id, role, "token", person.subject, organisation.requests_per_minute)
