"""HTTP under the egress policy.

The check is made where a connection is opened, on the very address that is then dialled. So it holds for
every redirect, and a second DNS answer cannot differ from the checked one. Nothing is ever sent twice.
"""

import asyncio
import socket
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from dataclasses import replace
from ipaddress import ip_address
from typing import Any, Literal

import httpcore2
import httpx2

from greenroom_common.egress.policy import Policy
from greenroom_common.settings import Settings

type Resolver = Callable[[str], Awaitable[list[str]]]
ChosenBy = Literal["operator", "tenant", "model"]

RESPONSE_BYTES = 8_000_000
CONNECT_SECONDS = 10


class Refused(httpx2.TransportError):
    """By our policy or our limits. The message is written for the user."""


async def system_resolver(host: str) -> list[str]:
    found = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
    return list(dict.fromkeys(str(address[0]) for *_, address in found))


class _CheckedBackend(httpcore2.AnyIOBackend):
    def __init__(self, policy: Policy, resolve: Resolver) -> None:
        self._policy = policy
        self._resolve = resolve

    async def connect_tcp(
        self,
        host: str,
        port: int,
        timeout: float | None = None,
        local_address: str | None = None,
        socket_options: Iterable[Any] | None = None,
    ) -> httpcore2.AsyncNetworkStream:
        try:
            addresses = await self._resolve(host)
        except OSError, UnicodeError:
            raise httpcore2.ConnectError(f"the name {host} is not known") from None
        failure: Exception = Refused(
            f"{host} is not a public address. An operator can allow it in GREENROOM_ALLOWED_ADDRESSES"
        )
        for address in addresses:
            if self._policy.allows(host, ip_address(address)):
                try:
                    return await super().connect_tcp(address, port, timeout, local_address, socket_options)
                except (httpcore2.ConnectError, httpcore2.ConnectTimeout) as error:
                    failure = error
        raise failure


class _Bounded(httpx2.AsyncByteStream):
    def __init__(self, stream: httpx2.AsyncByteStream) -> None:
        self._stream = stream

    async def __aiter__(self) -> AsyncIterator[bytes]:
        received = 0
        async for chunk in self._stream:
            received += len(chunk)
            if received > RESPONSE_BYTES:
                raise Refused(f"its reply is larger than the limit of {RESPONSE_BYTES:,} bytes")
            yield chunk

    async def aclose(self) -> None:
        await self._stream.aclose()


class _Transport(httpx2.AsyncHTTPTransport):
    def __init__(self, backend: _CheckedBackend | None) -> None:
        self._pool = httpcore2.AsyncConnectionPool(
            httpx2.create_ssl_context(),
            max_connections=None,
            max_keepalive_connections=100,
            # Under the idle limit of common servers: a request that meets a closing connection is not retried.
            keepalive_expiry=1.5,
            network_backend=backend,
        )

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        # A few compressed bytes could otherwise unpack to any size.
        request.headers["Accept-Encoding"] = "identity"
        response = await super().handle_async_request(request)
        if response.headers.get("Content-Encoding", "identity").lower() != "identity":
            await response.aclose()
            raise Refused("it sent a compressed reply, although the request asked for none")
        assert isinstance(response.stream, httpx2.AsyncByteStream)
        response.stream = _Bounded(response.stream)
        return response


class Egress:
    def __init__(self, settings: Settings, resolve: Resolver = system_resolver) -> None:
        self._policy = Policy.allowing(settings.allowed_addresses, own_network=settings.local)
        self._resolve = resolve
        self._transports: dict[ChosenBy, _Transport] = {}

    def client(self, chosen_by: ChosenBy) -> httpx2.AsyncClient:
        """Connections are shared, and cookies are this client's own. Do not close it, and set a deadline."""
        if chosen_by not in self._transports:
            policy = replace(self._policy, own_network=False) if chosen_by == "model" else self._policy
            backend = None if chosen_by == "operator" else _CheckedBackend(policy, self._resolve)
            self._transports[chosen_by] = _Transport(backend)
        return httpx2.AsyncClient(
            transport=self._transports[chosen_by],
            headers={"User-Agent": "Greenroom"},
            timeout=httpx2.Timeout(None, connect=CONNECT_SECONDS),
            trust_env=False,
        )

    async def close(self) -> None:
        for transport in self._transports.values():
            await transport.aclose()


def why_unreachable(error: Exception) -> str:
    if isinstance(error, Refused):
        return str(error)
    if isinstance(error, httpx2.ConnectError | httpx2.ConnectTimeout):
        return f"no connection could be made ({str(error) or 'timed out'})"
    if isinstance(error, httpx2.InvalidURL):
        return "its URL is not valid"
    return f"the connection broke off ({type(error).__name__})"
