"""An OpenID Connect issuer on loopback."""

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
        return jwt.encode(self.claims(**claims), self.key, self.algorithm, {"kid": self.key_id})

    def token(self, organisation, role=None, **claims):
        return self.sign(**{"https://app.example/tenant": {"id": organisation}, "access": {"roles": role}}, **claims)

    @contextmanager
    def serving(self):
        app = web.Application()
        app.add_routes([web.get("/.well-known/openid-configuration", self._discovery), web.get("/keys", self._keys)])
        with loopback_server(app) as self.url:
            yield self

    async def _discovery(self, _):
        self.fetches += 1
        if self.down:
            raise web.HTTPServiceUnavailable
        return web.json_response({"issuer": self.calls_itself or self.url, "jwks_uri": f"{self.url}/keys"})

    async def _keys(self, _):
        public = jwt.get_algorithm_by_name(self.algorithm).to_jwk(self.key.public_key(), as_dict=True)
        return web.json_response({"keys": [{"kty": "unheard-of"}, {**public, "kid": self.key_id}]})
