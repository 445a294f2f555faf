"""HTTP to one model endpoint."""

from ssl import SSLContext
from typing import Any
from urllib.request import getproxies, proxy_bypass

import aiohttp
import httpx2
from multidict import CIMultiDict
from pydantic_core import from_json
from yarl import URL

from greenroom_common import clock
from greenroom_common.api.addresses import THIS_MACHINE
from greenroom_common.models.calls import ModelFailed
from greenroom_common.models.endpoints import Endpoint
from greenroom_common.models.refusals import Refused, Unreachable, retry_after, status_within

REPLY_BYTES = 16_000_000
ERROR_BYTES = 64_000
# Many model servers close a connection after five idle seconds, and a call must not meet one that is closing.
IDLE_SECONDS = 4

_HEADERS = {
    "Accept": "application/json",
    "Accept-Encoding": "identity",
    "Content-Type": "application/json",
    "User-Agent": "greenroom",
}


class Connection:
    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._secrets = endpoint.secrets
        # Not the session's own headers, which aiohttp would also show to a proxy when it opens a tunnel.
        self._headers = CIMultiDict(_HEADERS)
        self._headers.update(endpoint.headers)
        root = URL(endpoint.root)
        trust = _trust() if root.scheme == "https" else True
        self._http = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=IDLE_SECONDS, ssl=trust),
            cookie_jar=aiohttp.DummyCookieJar(),
            timeout=aiohttp.ClientTimeout(),  # the call's deadline is the only one
            proxy=_proxy_for(root),
        )

    async def send(self, path: str, content: bytes | None = None) -> Any:
        """Posts JSON, or gets if there is none. Returns the parsed reply, which is None if it is not JSON."""
        method, url = "GET" if content is None else "POST", self._endpoint.url(path)
        try:
            async with self._http.request(
                method, url, headers=self._headers, data=content, allow_redirects=False
            ) as got:
                if got.status >= 300:
                    said = await _read(got, ERROR_BYTES)
                    raise Refused(got.status, said, self._secrets, retry_after(got.headers, clock.now()))
                body = await _read(got, REPLY_BYTES)
        except aiohttp.ClientConnectorCertificateError as error:
            cause = getattr(error.certificate_error, "verify_message", "it cannot be verified").rstrip(".")
            raise ModelFailed(
                "unavailable",
                f"The certificate of the model endpoint in {self._endpoint.setting} is not trusted: {cause}. "
                "Check the host name, and for a private authority set SSL_CERT_FILE.",
            ) from None
        except aiohttp.ClientError:
            raise Unreachable(self._endpoint.setting) from None
        if len(body) > REPLY_BYTES:
            raise ModelFailed("unavailable", f"The model endpoint's reply is over the limit of {REPLY_BYTES:,} bytes.")
        try:
            reply = from_json(body)
        except ValueError:
            return None
        if status := status_within(reply):
            raise Refused(status, body, self._secrets)
        return reply

    async def close(self) -> None:
        await self._http.close()


def _trust() -> SSLContext:
    try:
        return httpx2.create_ssl_context()
    except OSError:
        raise ModelFailed("unavailable", "SSL_CERT_FILE does not name a readable file of PEM certificates.") from None


def _proxy_for(url: URL) -> str | None:
    """Looked up once: aiohttp's own `trust_env` does it on a thread for every call."""
    if url.host in THIS_MACHINE or proxy_bypass(url.host_port_subcomponent or ""):
        return None
    proxies = getproxies()
    proxy = proxies.get(url.scheme, proxies.get("all"))
    return proxy if proxy is None or "://" in proxy else f"http://{proxy}"


async def _read(response: aiohttp.ClientResponse, limit: int) -> bytes:
    """Stops at the first chunk beyond the limit. aiohttp unpacks a compressed reply only as fast as it is read."""
    body = bytearray()
    while len(body) <= limit and not response.content.at_eof():
        body += await response.content.readany()
    return bytes(body)
