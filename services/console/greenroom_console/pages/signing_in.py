import secrets

from fastapi import APIRouter, Response

from greenroom_common.api.problems import NotFound, Unauthenticated
from greenroom_console import oidc
from greenroom_console.api import Api
from greenroom_console.domain.addresses import own
from greenroom_console.seals import SECONDS
from greenroom_console.visit import Anyone, Guest

router = APIRouter()


@router.get("/sign-in")
def ask(guest: Anyone) -> Response:
    return guest.show("sign_in", settings=guest.console.settings)


@router.post("/sign-in")
def by_key(guest: Anyone) -> Response:
    key = guest.form["key"].strip()
    if not (key and key.isascii() and key.isprintable()):
        raise Unauthenticated(guest._("This is not an API key. Copy it again."))
    return _admit(guest, key, guest.form["next"])


@router.get("/sign-in/link")
def by_link(guest: Anyone) -> Response:
    key = guest.console.settings.local_key
    if key is None or guest.console.seals.open("link", guest.query["ticket"]) is None:
        raise Unauthenticated(guest._("This link no longer works. Sign in with the key instead."))
    return _admit(guest, key.get_secret_value(), "/")


@router.get("/sign-in/oidc")
def to_the_provider(guest: Anyone) -> Response:
    if not guest.console.settings.oidc_client_id:
        raise NotFound("")
    state, verifier = secrets.token_urlsafe(16), secrets.token_urlsafe(48)
    response = guest.go(oidc.authorisation_url(guest.console.settings, state, verifier))
    return guest.keep(response, "oidc", f"{state} {verifier} {own(guest.query['next'])}")


@router.get("/sign-in/callback")
def from_the_provider(guest: Anyone) -> Response:
    begun = (guest.kept("oidc") or "").split(" ")
    if len(begun) != 3 or not secrets.compare_digest(begun[0].encode(), guest.query["state"].encode()):
        raise Unauthenticated(guest._("This sign-in took too long, or was not begun in this browser."))
    if not guest.query["code"]:
        raise Unauthenticated(guest._("Your identity provider did not sign you in."))
    token = oidc.access_token(guest.console.settings, guest.query["code"], begun[1])
    return guest.keep(_admit(guest, token, begun[2]), "oidc", None)


@router.post("/sign-out")
def sign_out(guest: Anyone) -> Response:
    return guest.keep(guest.go("/sign-in"), "session", None)


@router.post("/preferences")
def save_preferences(guest: Anyone) -> Response:
    response = guest.go(own(guest.form["next"]))
    for name in ("language", "theme"):
        response.set_cookie(name, guest.form[name] if guest.form[name].isascii() else "", SECONDS["choices"])
    return response


def _admit(guest: Guest, credential: str, onward: str) -> Response:
    Api(guest.console.gateway, credential).me()
    return guest.keep(guest.go(own(onward)), "session", credential)
