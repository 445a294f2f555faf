"""The one model that all tools call. It counts their calls.

A test that should fail carries a mark. The customer repeats it, the agent then answers wrongly, and the judge
fails a wrong answer. So the right tests fail only if a tool passes each text on to the next call.
"""

import argparse
import asyncio
import resource
import time
from collections import Counter
from collections.abc import Awaitable
from contextlib import suppress
from itertools import count

from aiohttp import web

from benchmarks.harness import FAILING_MARK
from benchmarks.scripted_model import ANSWER, Asked, Reply, ScriptedModel, serve, verdicts
from benchmarks.speed.samples import Pace, Tally

WRONG_ANSWER = "Thank you for your message. Sadly we are never open on a Saturday."
LONGEST_HOLD_SECONDS = 30

# Greenroom names the form of a reply by its schema, and a peer by the model that it asks for.
ROLES = {
    "scripted": "agent",
    "customer": "customer",
    "plain-customer": "customer",
    "simulator": "customer",
    "verdicts": "judge",
    "rubric": "judge",
    "g-eval": "judge",
}


class StandIn:
    def __init__(self) -> None:
        self._numbers = count(1)
        self._begin(Pace())

    def app(self) -> web.Application:
        app = ScriptedModel(self._script).app()
        app.router.add_put("/v1/pace", self._set_pace)
        app.router.add_get("/v1/tally", self._get_tally)
        return app

    def _begin(self, pace: Pace) -> None:
        self._pace, self._began = pace, time.monotonic()
        self._calls: Counter[str] = Counter()
        self._open = self._most_open = 0
        self._most_open_after = 0.0
        self._released = asyncio.Event()

    def _script(self, asked: Asked) -> Reply | Awaitable[Reply]:
        form = asked.body["model"] if asked.purpose == "agent" else asked.purpose
        self._calls[ROLES.get(form, form)] += 1
        reply = _reply(form, asked, next(self._numbers))
        return self._slowly(reply) if self._pace.latency_ms else reply

    async def _slowly(self, reply: Reply) -> Reply:
        self._open += 1
        if self._open > self._most_open:
            self._most_open, self._most_open_after = self._open, time.monotonic() - self._began
        if self._open >= self._pace.hold_until_open:
            self._released.set()
        await asyncio.sleep(self._pace.latency_ms / 1000)
        if not self._released.is_set():
            with suppress(TimeoutError):
                await asyncio.wait_for(self._released.wait(), LONGEST_HOLD_SECONDS)
            self._released.set()
        self._open -= 1
        return reply

    async def _set_pace(self, request: web.Request) -> web.Response:
        self._begin(Pace.model_validate_json(await request.read()))
        return web.Response(status=204)

    async def _get_tally(self, _: web.Request) -> web.Response:
        tally = Tally(calls=self._calls, most_open=self._most_open, most_open_after=self._most_open_after)
        return web.json_response(text=tally.model_dump_json())


def _reply(form: str, asked: Asked, number: int) -> Reply:
    """The number makes every text new, as a real model's are, so no tool gains by storing equal texts once."""
    marked, wrong = FAILING_MARK in asked.last, WRONG_ANSWER in asked.last
    question = f"And what about item {number}? {FAILING_MARK * marked}"
    match form:
        case "scripted":
            return f"{WRONG_ANSWER if marked else ANSWER} Your reference is {number}."
        case "customer":
            return {"message": question, "status": "continue"}
        case "plain-customer":
            return question
        case "simulator":
            return {"simulated_input": question}
        case "verdicts":
            return verdicts(asked, "not_met" if wrong else "met")
        case "rubric":
            return {"reason": "Scripted.", "pass": not wrong, "score": 0 if wrong else 1}
        case "g-eval":
            return {"reason": "Scripted.", "score": 0 if wrong else 10}
        case _:
            return None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--port", type=int, required=True)
    # Each open call is a socket, and many systems start a process with room for about a thousand.
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (10_000 if most < 0 else min(10_000, most), most))
    serve(StandIn().app(), parser.parse_args().port)


if __name__ == "__main__":
    main()
