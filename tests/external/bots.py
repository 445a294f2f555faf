"""A team's own agent on loopback, and the replies that it can be scripted to give."""

import asyncio
import inspect
import json
from dataclasses import dataclass, field

from aiohttp import web

from greenroom import SimulationTest

ANSWER = "We close at 13:00."
BODY = {"text": "$message", "history": "$history", "session": "$session"}


@dataclass
class Call:
    body: dict
    request: web.Request

    @property
    def case(self):
        return self.request.headers["Greenroom-Case"]


@dataclass
class Bot:
    """Its script turns a call into a JSON value, a whole response, or None for the usual answer."""

    url: str = ""
    script: object = None
    calls: list = field(default_factory=list)

    def app(self):
        app = web.Application()
        for path in ("/chat", "/v1/chat/completions"):
            app.router.add_post(path, self._answer)
        return app

    def plain(self, **fields):
        return {"url": f"{self.url}/chat", "acts": "never", "body": BODY, "reply": "answer", **fields}

    def compatible(self, **fields):
        return {"url": f"{self.url}/v1", "acts": "never", **fields}

    async def _answer(self, request):
        call = Call(await request.json(), request)
        self.calls.append(call)
        reply = self.script(call) if self.script else None
        reply = await reply if inspect.isawaitable(reply) else reply
        return reply if isinstance(reply, web.StreamResponse) else web.json_response(reply or {"answer": ANSWER})


def events(*data):
    texts = (each if isinstance(each, str) else json.dumps(each, ensure_ascii=False) for each in data)
    return "".join(f"data: {text}\n\n" for text in texts).encode()


def chunk(finish_reason=None, **delta):
    return {"choices": [{"delta": delta, "finish_reason": finish_reason}]}


async def streamed(call, *pieces, content_type="text/event-stream", hang_up=False):
    response = web.StreamResponse(headers={"Content-Type": content_type})
    await response.prepare(call.request)
    for piece in pieces:
        await response.write(piece)
        await asyncio.sleep(0)
    if hang_up:
        call.request.transport.close()
    return response


def simulation(name="Late order", turns=2, **fields):
    return SimulationTest(name=name, customer="Calm.", goal="A refund.", criteria="Helps.", max_turns=turns, **fields)
