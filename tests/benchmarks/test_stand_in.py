import asyncio

from aiohttp.test_utils import TestClient, TestServer

from benchmarks.harness import FAILING_MARK
from benchmarks.speed.stand_in import StandIn


async def ask(client, model, text):
    body = {"model": model, "messages": [{"role": "user", "content": text}]}
    reply = await client.post("/v1/chat/completions", json=body)
    return (await reply.json())["choices"][0]["message"]["content"]


async def test_a_marked_test_fails_only_if_the_judge_is_shown_its_answer():
    async with TestClient(TestServer(StandIn().app())) as client:
        answer = await ask(client, "scripted", await ask(client, "plain-customer", FAILING_MARK))

        assert '"pass":false' in await ask(client, "rubric", answer)
        assert '"pass":true' in await ask(client, "rubric", FAILING_MARK)


async def test_it_holds_calls_until_enough_are_open_at_once():
    async with TestClient(TestServer(StandIn().app())) as client:
        await ask(client, "scripted", "This call is before the count begins.")
        await client.put("/v1/pace", json={"latency_ms": 0.001, "hold_until_open": 20})
        await asyncio.gather(*(ask(client, "scripted", "Hello") for _ in range(20)))
        await ask(client, "rubric", "Hello")

        tally = await (await client.get("/v1/tally")).json()

    assert (tally["calls"], tally["most_open"]) == ({"agent": 20, "judge": 1}, 20)
