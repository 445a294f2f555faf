"""A fast OpenAI-compatible server for tests and benchmarks. The product never uses it.

    python -m benchmarks.scripted_model --port 8901 [--latency-ms 500]

It gives a valid reply to every request that Greenroom makes, with every requirement met. A test scripts
other replies by passing `ScriptedModel` a function. `GET /calls` counts the calls by purpose.
"""

import argparse
import asyncio
import inspect
import zlib
from collections import Counter
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

import uvloop
from aiohttp import web
from pydantic_core import from_json, to_json

ANSWER = "Thank you for your message. We are open on Saturday from 7:00 to 13:00."
DIMENSIONS = 256


@dataclass(frozen=True)
class Asked:
    """One request to the model."""

    body: dict[str, Any]
    request: web.Request

    @property
    def purpose(self) -> str:
        """The name of the reply's schema, `embeddings`, or `agent` where there is no schema."""
        if self.request.path.endswith("/embeddings"):
            return "embeddings"
        return str(self.body.get("response_format", {}).get("json_schema", {}).get("name", "agent"))

    @property
    def last(self) -> str:
        return str(self.body["messages"][-1].get("content") or "")

    @property
    def data(self) -> Any:
        """What a helper model was given, which is JSON."""
        return from_json(self.last)


Reply = str | dict[str, Any] | web.StreamResponse | None
"""The reply's text, a value to send as its text in JSON, a whole HTTP response, or None for the default."""
Script = Callable[[Asked], Reply | Awaitable[Reply]]


def verdicts(asked: Asked, *given: str) -> dict[str, Any]:
    """These verdicts for the first requirements, and `met` for the others."""
    keys = list(asked.data["requirements"])
    chosen = [*given, *["met"] * len(keys)]
    return {
        key: {"verdict": verdict, "quote": "", "explanation": f"Scripted as {verdict}."}
        for key, verdict in zip(keys, chosen, strict=False)
    } | ({"overall": "Scripted."} if "chat" in asked.data else {})


def default_reply(asked: Asked) -> str | dict[str, Any]:
    match asked.purpose:
        case "verdicts":
            return verdicts(asked)
        case "requirements":
            return {"requirements": asked.data["expectation"].split(". ")}
        case "customer":
            return {"message": f"This is my message number {len(asked.data['chat']) // 2 + 1}.", "status": "continue"}
        case "expectation":
            return {"expectation": "Answers the question. Stays polite."}
        case "tags":
            return {"tags": ["scripted"]}
        case "draft":
            return {
                "topic": asked.data["questions"][0][:60],
                "message": asked.data["questions"][0],
                "expectation": "Answers the question. Stays polite.",
                "tags": ["scripted"],
            }
        case _:
            return ANSWER


def completion(
    content: str | dict[str, Any] | None, finish_reason: str = "stop", prompt_tokens: int = 0, **message: Any
) -> web.Response:
    text = to_json(content).decode() if isinstance(content, dict) else content
    reply = {
        "id": "scripted",
        "object": "chat.completion",
        "created": 0,
        "model": "scripted",
        "choices": [
            {
                "index": 0,
                "message": {"role": "assistant", "content": text, **message},
                "finish_reason": finish_reason,
            }
        ],
        "usage": {"prompt_tokens": prompt_tokens, "completion_tokens": len(text or "") // 4},
    }
    return web.Response(body=to_json(reply), content_type="application/json")


def embeddings(texts: list[str]) -> web.Response:
    """Each vector counts its text's words, so texts that share words are near each other."""
    listed = []
    for index, text in enumerate(texts):
        counts = Counter(zlib.crc32(word.encode()) % DIMENSIONS for word in text.casefold().split())
        listed.append({"object": "embedding", "index": index, "embedding": [counts[n] for n in range(DIMENSIONS)]})
    reply = {"object": "list", "data": listed, "usage": {"prompt_tokens": sum(map(len, texts)) // 4}}
    return web.Response(body=to_json(reply), content_type="application/json")


def calling(*calls: tuple[str, dict[str, Any]]) -> web.Response:
    """A reply that asks for these tools, each as a name and its arguments."""
    listed = [
        {"id": f"call_{number}", "type": "function", "function": {"name": name, "arguments": to_json(given).decode()}}
        for number, (name, given) in enumerate(calls)
    ]
    return completion(None, "tool_calls", tool_calls=listed)


class ScriptedModel:
    def __init__(self, script: Script | None = None, latency_ms: float = 0) -> None:
        self.script = script
        self.latency_ms = latency_ms
        self.calls: Counter[str] = Counter()

    def app(self) -> web.Application:
        app = web.Application(client_max_size=2**27)
        for root in ("", "/v1"):
            app.router.add_post(f"{root}/chat/completions", self._answer)
            app.router.add_post(f"{root}/embeddings", self._answer)
            app.router.add_get(f"{root}/models", self._models)
        app.router.add_get("/calls", self._calls)
        return app

    async def _answer(self, request: web.Request) -> web.StreamResponse:
        raw = await request.read()
        asked = Asked(from_json(raw), request)
        self.calls[asked.purpose] += 1
        if self.latency_ms:
            await asyncio.sleep(self.latency_ms / 1000)
        scripted = self.script(asked) if self.script else None
        reply = await scripted if inspect.isawaitable(scripted) else scripted
        if isinstance(reply, web.StreamResponse):
            return reply
        if asked.purpose == "embeddings":
            return embeddings(asked.body["input"])
        return completion(default_reply(asked) if reply is None else reply, prompt_tokens=len(raw) // 4)

    async def _models(self, _: web.Request) -> web.Response:
        return web.json_response({"object": "list", "data": [{"id": "scripted", "object": "model"}]})

    async def _calls(self, _: web.Request) -> web.Response:
        return web.json_response(self.calls)


def serve(app: web.Application, port: int) -> None:
    web.run_app(app, host="127.0.0.1", port=port, access_log=None, backlog=4096, loop=uvloop.new_event_loop())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--port", type=int, required=True)
    parser.add_argument("--latency-ms", type=float, default=0)
    parser.add_argument("--fail-on", metavar="TEXT", help="judge as not met any case whose data holds this text")
    arguments = parser.parse_args()

    def failing(asked: Asked) -> Reply:
        return verdicts(asked, "not_met") if asked.purpose == "verdicts" and arguments.fail_on in asked.last else None

    model = ScriptedModel(failing if arguments.fail_on else None, arguments.latency_ms)
    serve(model.app(), arguments.port)


if __name__ == "__main__":
    main()
