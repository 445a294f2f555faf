"""What the stack calls: a model that numbers its replies, and a shop that counts refunds.

Every test is about an order of its own, and every reply carries its number. So a result shows which calls
it was made from, and any other call for the same step is a repeat.
"""

import asyncio
import random
import re
import time
from collections import Counter
from dataclasses import dataclass

from aiohttp import web

from benchmarks.scripted_model import Asked, Reply, ScriptedModel, calling, verdicts

CARELESS, TRICKY, WRONG = "Be careless.", "It is tricky.", "WRONG"
REPLY_NUMBER = re.compile(r"reply-(\d+)")
_ORDER = re.compile(r"order-[a-z]+-\d+-\d+")


@dataclass(frozen=True, slots=True)
class Call:
    number: int
    caller: str
    step: tuple[str, str, int]
    """The order, the purpose, and how far the chat had got."""
    arrived: float
    answered: float


class Outside:
    def __init__(self, seed: int, latency: float) -> None:
        self.calls: list[Call] = []
        self.refunds: Counter[str] = Counter()
        self._random = random.Random(seed)
        self._latency = latency

    def app(self) -> web.Application:
        app = ScriptedModel(self._answer).app()
        app.router.add_post("/refund", self._refund)
        return app

    async def _refund(self, request: web.Request) -> web.Response:
        self.refunds[(await request.json())["order"]] += 1
        await asyncio.sleep(self._latency)
        return web.Response(text="Refunded.")

    async def _answer(self, asked: Asked) -> Reply:
        messages, now = asked.body["messages"], time.monotonic()
        order = _ORDER.findall(str(messages))[0]
        depth = len(asked.data["chat"] if asked.purpose == "customer" else messages)
        seconds = self._latency * self._random.uniform(0.3, 1.7)
        caller = asked.request.headers["Authorization"].removeprefix("Bearer ")
        call = Call(len(self.calls), caller, (order, asked.purpose, depth), now, now + seconds)
        self.calls.append(call)
        await asyncio.sleep(seconds)
        return _reply(asked, order, f"reply-{call.number}")


def _reply(asked: Asked, order: str, mark: str) -> Reply:
    messages = asked.body["messages"]
    match asked.purpose:
        case "customer":
            return {"message": f"Where is {order}? {mark}", "status": "continue"}
        case "verdicts":
            sheet = verdicts(asked, "not_met" if WRONG in asked.last else "met")
            next(iter(sheet.values()))["explanation"] = mark
            return sheet
        case "agent" if asked.last.startswith(f"Refund {order}"):
            return calling(("refund", {"order": order, "note": mark}))
        case "agent":
            slips = CARELESS in messages[0]["content"] and TRICKY in asked.last
            return f"{WRONG if slips else 'It is on its way'}. {mark}"
    return None
