"""An OpenID Connect issuer on loopback."""

import base64
import hashlib
import secrets
from contextlib import contextmanager
from datetime import timedelta

import jwt
from aiohttp import web
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, rsa

from greenroom_common import clock
from tests.support import loopback_server

AUDIENCE = "greenroom"
FRONTEND = "https://app.example"
_NEW_KEY = {
    "ES256": lambda: ec.generate_private_key(ec.SECP256R1()),
    "RS256": lambda: rsa.generate_private_key(65537, 2048),
    "EdDSA": ed25519.Ed25519PrivateKey.generate,
}


class LoopbackIssuer:
    def __init__(self):
        self.fetches, self.down, self.calls_itself = 0, False, None
        self.rotate()

    def rotate(self, algorithm="ES256"):
        self.algorithm, self.key, self.key_id = algorithm, _NEW_KEY[algorithm](), secrets.token_hex(4)

    def claims(self, **claims):
        usual = {"iss": self.url, "aud": AUDIENCE, "sub": "ada", "exp": clock.now() + timedelta(hours=1)}
        return {name: value for name, value in (usual | claims).items() if value is not None}

    def sign(self, **claims):
        key = jwt.Key.load(self.key, self.algorithm)
        return jwt.encode(self.claims(**claims), key, self.algorithm, {"kid": self.key_id})

    def token(self, organisation, role=None, **claims):
        return self.sign(**{"https://app.example/tenant": {"id": organisation}, "access": {"roles": role}}, **claims)

    @contextmanager
    def serving(self):
        app = web.Application()
        app.add_routes([web.get("/.well-known/openid-configuration", self._discovery), web.get("/keys", self._keys)])
        app.add_routes([web.get("/authorise", self._authorise), web.post("/token", self._token)])
        with loopback_server(app) as self.url:
            yield self

    async def _discovery(self, _):
        self.fetches += 1
        if self.down:
            raise web.HTTPServiceUnavailable
        paths = {"jwks_uri": "keys", "authorization_endpoint": "authorise", "token_endpoint": "token"}
        endpoints = {name: f"{self.url}/{path}" for name, path in paths.items()}
        return web.json_response({"issuer": self.calls_itself or self.url, **endpoints})

    async def _authorise(self, request):
        self._asked, self._code = request.query, secrets.token_hex(8)
        raise web.HTTPFound(f"{request.query['redirect_uri']}?code={self._code}&state={request.query['state']}")

    async def _token(self, request):
        """Gives out `signed_in`, to the client that asked and can prove it."""
        given = await request.post()
        proof = base64.urlsafe_b64encode(hashlib.sha256(given["code_verifier"].encode()).digest()).decode().rstrip("=")
        expected = (self._code, self._asked["code_challenge"], self._asked["client_id"], self._asked["redirect_uri"])
        if (given["code"], proof, given["client_id"], given["redirect_uri"]) != expected:
            return web.json_response({"error": "invalid_grant"}, status=400)
        return web.json_response({"access_token": self.signed_in, "token_type": "Bearer"})

    async def _keys(self, _):
        public = jwt.get_algorithm_by_name(self.algorithm).to_jwk(self.key.public_key(), as_dict=True)
        return web.json_response({"keys": [{"kty": "unheard-of"}, {**public, "kid": self.key_id}]})
