"""Signing in by the authorisation code flow with PKCE. The gateway checks the token, as it does anyone's."""

import base64
import hashlib
from typing import Any

import httpx2

from greenroom_common.api.problems import Unauthenticated, Unavailable
from greenroom_common.settings import Settings, require_tls

SECONDS = 10


def authorisation_url(settings: Settings, state: str, verifier: str) -> str:
    challenge = base64.urlsafe_b64encode(hashlib.sha256(verifier.encode()).digest()).decode().rstrip("=")
    asked = {
        **_client(settings),
        "response_type": "code",
        "scope": settings.oidc_scope,
        "audience": settings.oidc_audience,
        "state": state,
        "code_challenge": challenge,
        "code_challenge_method": "S256",
    }
    return str(httpx2.URL(_endpoint(settings, "authorization_endpoint")).copy_merge_params(asked))


def access_token(settings: Settings, code: str, verifier: str) -> str:
    given = {**_client(settings), "grant_type": "authorization_code", "code": code, "code_verifier": verifier}
    if settings.oidc_client_secret:
        given["client_secret"] = settings.oidc_client_secret.get_secret_value()
    reply = _ask("POST", _endpoint(settings, "token_endpoint"), given)
    if "access_token" not in reply:
        raise Unauthenticated(f"The identity provider gave no token: {reply.get('error')}.")
    return str(reply["access_token"])


def _client(settings: Settings) -> dict[str, str | None]:
    return {"client_id": settings.oidc_client_id, "redirect_uri": f"{settings.console_url}/sign-in/callback"}


def _endpoint(settings: Settings, name: str) -> str:
    discovered = _ask("GET", f"{(settings.oidc_issuer or '').rstrip('/')}/.well-known/openid-configuration")
    try:
        return require_tls(discovered[name])
    except KeyError, ValueError:
        raise Unavailable(f"The identity provider names no HTTPS {name}.") from None


def _ask(method: str, url: str, form: dict[str, str | None] | None = None) -> dict[str, Any]:
    try:
        return dict(httpx2.request(method, url, data=form, timeout=SECONDS).json())
    except (httpx2.HTTPError, ValueError, TypeError) as error:
        raise Unavailable("The identity provider did not answer. Try again.") from error
