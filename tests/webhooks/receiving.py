"""A webhook's receiver, on loopback."""

import json
from contextlib import contextmanager
from dataclasses import dataclass

from aiohttp import web
from standardwebhooks import Webhook

from tests.support import eventually, loopback_server

STARTED, CASE, FINISHED = "greenroom.run.started.v1", "greenroom.case.finished.v1", "greenroom.run.finished.v1"


@dataclass(frozen=True)
class Arrival:
    path: str
    headers: dict
    body: bytes

    @property
    def event(self):
        return json.loads(self.body)

    def verified(self, secret):
        return Webhook(secret).verify(self.body, self.headers)


class Receiver:
    def __init__(self):
        self.arrived, self.status, self.gate = [], 204, None

    @contextmanager
    def serving(self):
        app = web.Application()
        app.add_routes([web.route("*", "/{_:.*}", self._receive)])
        with loopback_server(app) as self.url:
            yield self

    def wait_for(self, arrivals):
        eventually(lambda: len(self.arrived) >= arrivals)
        return list(self.arrived)

    async def _receive(self, request):
        status, headers = self.status, {name.lower(): value for name, value in request.headers.items()}
        self.arrived.append(Arrival(request.path, headers, await request.read()))
        if self.gate:
            await self.gate.hold()
        return web.Response(status=status, headers={"Location": "/elsewhere"})
