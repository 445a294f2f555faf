"""A provider on loopback whose replies a test scripts, and a clock that a test moves."""

import asyncio
import inspect
from dataclasses import dataclass

from aiohttp import web

from benchmarks.scripted_model import completion
from greenroom_common.models.calls import ModelCall, ReplySchema

KEY = "sk-shared-0123456789"
SCHEMA = ReplySchema("verdicts", {"type": "object", "properties": {"verdict": {"type": "string"}}})
TOOL = {"name": "find_order", "description": "Finds an order.", "parameters": {"type": "object"}}


@dataclass
class Arrival:
    path: str
    headers: dict
    body: dict
    request: web.Request


class Provider:
    def __init__(self):
        self.script = lambda _: None
        self.arrived = []
        self.in_flight = self.most_in_flight = 0

    async def handle(self, request):
        arrival = Arrival(
            request.path_qs, request.headers, await request.json() if request.body_exists else {}, request
        )
        self.arrived.append(arrival)
        self.in_flight += 1
        self.most_in_flight = max(self.most_in_flight, self.in_flight)
        try:
            reply = self.script(arrival)
            reply = await reply if inspect.isawaitable(reply) else reply
        finally:
            self.in_flight -= 1
        if isinstance(reply, web.StreamResponse):
            return reply
        return web.json_response(reply) if reply else completion("Hello.")

    @property
    def paths(self):
        return [arrival.path for arrival in self.arrived]

    @property
    def last(self):
        return self.arrived[-1].body


class Pauses:
    """Stands in for sleeping. While `over` is clear, every pause lasts."""

    def __init__(self):
        self.asked = []
        self.over = asyncio.Event()
        self.over.set()

    async def __call__(self, seconds):
        self.asked.append(seconds)
        await self.over.wait()


def say(role, content):
    return {"role": role, "content": content}


def call(*messages, model="m", seconds=20, **fields):
    return ModelCall(model, messages or [say("system", "Be kind."), say("user", "Hi")], seconds, **fields)


def error(message, status=400, headers=None, **fields):
    return web.json_response({"error": {"message": message, **fields}}, status=status, headers=headers)


def unsupported(parameter):
    message = f"Unsupported parameter: '{parameter}' is not supported with this model."
    return error(message, param=parameter, code="unsupported_parameter")


async def until(condition):
    async with asyncio.timeout(30):
        while not condition():  # noqa: ASYNC110 - the conditions are plain counters
            await asyncio.sleep(0.002)
