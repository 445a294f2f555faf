"""Checks tokens against the keys that an OpenID Connect issuer publishes."""

import asyncio
import logging
import time
from collections.abc import Callable
from contextlib import suppress
from math import inf
from typing import Any

import aiohttp
import jwt
from pydantic_core import from_json

from greenroom_common.api.problems import Unauthenticated, Unavailable
from greenroom_common.settings import require_tls

log = logging.getLogger(__name__)

# Asymmetric only: with a shared-secret algorithm, the public key would sign.
KEY_TYPES = {
    **dict.fromkeys(("RS256", "RS384", "RS512", "PS256", "PS384", "PS512"), "RSA"),
    **dict.fromkeys(("ES256", "ES384", "ES512"), "EC"),
    "EdDSA": "OKP",
}
CLOCK_SKEW_SECONDS = 30
REFETCH_PAUSE_SECONDS = 10
FRESH_SECONDS = 300
USABLE_SECONDS = 3600
FETCH_SECONDS = 5
DOCUMENT_BYTES = 2**20


class Issuer:
    def __init__(self, url: str, audience: str, seconds: Callable[[], float] = time.monotonic) -> None:
        self._url, self._audience, self._seconds = url, audience, seconds
        self._keys: dict[tuple[str | None, str], jwt.PyJWK] = {}
        self._fetched = self._tried = -inf
        self._fetching = asyncio.Lock()

    async def verified_claims(self, token: str) -> dict[str, Any]:
        try:
            header = jwt.get_unverified_header(token)
            algorithm = str(header.get("alg"))
            if algorithm not in KEY_TYPES:
                raise Unauthenticated("The token must be signed with an asymmetric algorithm.")
            return jwt.decode(
                token,
                await self._key(header.get("kid"), algorithm),
                algorithms=[algorithm],
                issuer=self._url,
                audience=self._audience,
                leeway=CLOCK_SKEW_SECONDS,
                options={"require": ["exp", "iss", "aud", "sub"]},
            )
        except jwt.PyJWTError as error:
            reason = str(error).encode("ascii", "replace").decode()[:200]  # it may quote the token's header
            raise Unauthenticated(f"The token is not valid: {reason}.") from None
        except TypeError, ValueError, OverflowError, RecursionError:
            raise Unauthenticated("The token is malformed.") from None

    async def _key(self, key_id: str | None, algorithm: str) -> jwt.PyJWK:
        wanted, age = (key_id, algorithm), self._seconds() - self._fetched
        usable = wanted in self._keys and age <= USABLE_SECONDS
        # One caller waits for a routine refresh, and the others go on with the key that they have.
        if not usable or (age > FRESH_SECONDS and not self._fetching.locked()):
            await self._refresh()
        if self._seconds() - self._fetched > USABLE_SECONDS:
            raise Unavailable("The issuer's keys cannot be read, so the token cannot be checked. Try again.")
        if wanted not in self._keys:
            raise Unauthenticated("The token is signed with a key that the issuer does not publish.")
        return self._keys[wanted]

    async def _refresh(self) -> None:
        """Anyone can name an unknown key, so the issuer is asked at most once in a pause."""
        async with self._fetching:
            if self._seconds() - self._tried < REFETCH_PAUSE_SECONDS:
                return
            try:
                self._keys, self._fetched = _signing_keys(await self._published()), self._seconds()
            except (aiohttp.ClientError, TimeoutError, ValueError, LookupError, TypeError) as error:
                log.warning("The keys of %s cannot be read: %s: %s", self._url, type(error).__name__, error)
            self._tried = self._seconds()

    async def _published(self) -> list[dict[str, Any]]:
        async with asyncio.timeout(FETCH_SECONDS), aiohttp.ClientSession(raise_for_status=True) as session:
            discovered = await _read(session, f"{self._url.rstrip('/')}/.well-known/openid-configuration")
            if discovered["issuer"] != self._url:
                raise ValueError(f"it calls itself {discovered['issuer']}")
            keys = (await _read(session, require_tls(str(discovered["jwks_uri"]))))["keys"]
        return [key for key in keys if isinstance(key, dict)]


async def _read(session: aiohttp.ClientSession, url: str) -> Any:
    body = bytearray()
    async with session.get(url, allow_redirects=False) as response:
        async for chunk in response.content.iter_any():
            body += chunk
            if len(body) > DOCUMENT_BYTES:
                raise ValueError(f"{url} is larger than {DOCUMENT_BYTES:,} bytes")
    return from_json(body)


def _signing_keys(published: list[dict[str, Any]]) -> dict[tuple[str | None, str], jwt.PyJWK]:
    """By id and algorithm. A token may leave the id out if the issuer has only one key."""
    signing = [key for key in published if key.get("use", "sig") == "sig"]
    keys = {}
    for key in signing:
        for algorithm, key_type in KEY_TYPES.items():
            if key.get("kty") == key_type and key.get("alg", algorithm) == algorithm:
                with suppress(jwt.PyJWTError, ValueError):
                    keys[key.get("kid"), algorithm] = parsed = jwt.PyJWK(key, algorithm)
                    if len(signing) == 1:
                        keys[None, algorithm] = parsed
    return keys
