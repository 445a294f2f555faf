import asyncio
from datetime import UTC, datetime

import pytest
from aiohttp import web

from greenroom_common.models import deadline
from greenroom_common.models.calls import ModelFailed
from greenroom_common.models.refusals import retry_after
from greenroom_common.models.throttle import CALM_SECONDS, Throttle
from tests.providers.provider import call, error, until
from tests.support import replay


def limited(seconds):
    return error("Rate limit reached.", 429, {"Retry-After": str(seconds)}, code="rate_limit_exceeded")


async def failure_of(completing):
    with pytest.raises(ModelFailed) as failed:
        await completing
    return failed.value


def room_in(throttle):
    places = 0
    while places < 100 and throttle.enter_at_once():
        places += 1
    for _ in range(places):
        throttle.leave()
    return places


async def test_a_429_waits_as_long_as_asked_and_then_sends_half_as_many_at_once(provider, client, pauses):
    async def busy(_):
        if len(provider.arrived) > 16:
            return await answer.wait() and None
        await until(lambda: len(provider.arrived) == 16)
        return limited(8)

    answer, provider.script = asyncio.Event(), busy
    pauses.over.clear()
    calls = asyncio.gather(*(client.complete(call()) for _ in range(16)))
    await until(lambda: len(pauses.asked) == 16)
    assert (set(pauses.asked), len(provider.arrived)) == ({8}, 16)
    provider.most_in_flight = 0
    pauses.over.set()
    await until(lambda: provider.in_flight >= 8)
    assert provider.most_in_flight == 8
    answer.set()
    assert {each.text for each in await calls} == {"Hello."}


async def test_concurrency_grows_with_each_success_and_is_free_again_after_a_calm_minute(pauses):
    moment = [0]
    throttle = Throttle(None, pauses, lambda: moment[0])
    throttle.enter_at_once()
    throttle.slow_down(throttle.round, 8)
    throttle.leave()
    assert room_in(throttle) == 0
    await until(lambda: room_in(throttle) == 1)
    for _ in range(20):
        throttle.succeeded(throttle.round)
    assert 4 < room_in(throttle) < 10
    moment[0] += CALM_SECONDS + 1
    assert room_in(throttle) == 100


async def test_a_call_cancelled_as_it_gets_its_place_gives_it_back(pauses):
    throttle = Throttle(1, pauses)
    throttle.enter_at_once()
    waiting = asyncio.create_task(throttle.enter())
    await asyncio.sleep(0)
    throttle.leave()
    waiting.cancel()
    await asyncio.wait([waiting])
    assert room_in(throttle) == 1


def test_a_case_that_meets_a_429_passes(local_team):
    local_team.model.script = lambda _: limited(0) if len(local_team.model.asked) in {1, 3} else None
    assert local_team.preview(local_team.agent(), replay()).outcome == "passed"


async def test_waiting_for_a_rate_limit_does_not_use_up_the_deadline_or_hold_up_other_models(provider, client, pauses):
    async def script(arrival):
        if arrival.body["model"] == "silent":
            await asyncio.Event().wait()
        return limited(8) if len(provider.arrived) == 1 else None

    provider.script = script
    pauses.over.clear()
    waiting = asyncio.create_task(client.complete(call(seconds=1.5)))
    await until(lambda: pauses.asked)
    # It began later with the same deadline, so once it has timed out, so would the first have.
    assert (await failure_of(client.complete(call(model="silent", seconds=1.5)))).failure == "timeout"
    pauses.over.set()
    assert (await waiting).text == "Hello."


async def test_waiting_is_bounded_too(provider, client, pauses, monkeypatch):
    monkeypatch.setattr(deadline, "WAITING_SECONDS", 0.05)
    provider.script = lambda _: limited(0.01)
    pauses.over.clear()
    assert "rate limit" in (await failure_of(client.complete(call()))).detail


@pytest.mark.parametrize(
    ("reply", "failure", "tries"),
    [
        (lambda: error("You exceeded your current quota.", 429, code="insufficient_quota"), "credits_exhausted", 1),
        (lambda: error("Insufficient Balance", 402), "credits_exhausted", 1),
        (lambda: error("Out of credits", 200, code=402), "credits_exhausted", 1),
        (lambda: limited(86_400), "unavailable", 1),
        (lambda: error("Request too large for m on tokens per min", 429), "unavailable", 1),
        (lambda: error("Slow down", 429), "unavailable", 10),
        (lambda: error("Oops", 500), "unavailable", 4),
    ],
)
async def test_only_what_may_pass_is_tried_again_and_not_for_ever(provider, client, reply, failure, tries):
    provider.script = lambda _: reply()
    assert ((await failure_of(client.complete(call()))).failure, len(provider.arrived)) == (failure, tries)


def test_an_exhausted_quota_stops_the_run_and_says_why(local_team):
    local_team.model.script = lambda _: error("You exceeded your current quota.", 429, code="insufficient_quota")
    run_id = local_team.start(local_team.agent(replay()))
    [result] = local_team.finish(run_id)
    assert (result.reason, len(local_team.model.asked)) == ("credits_exhausted", 1)
    assert "credits_exhausted" in local_team.client.wait(run_id).model_dump_json()


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"retry-after": "8"}, 8),
        ({"retry-after": "1", "retry-after-ms": "250"}, 0.25),
        ({"retry-after": "Thu, 01 Jan 2026 00:00:30 GMT"}, 30),
        ({"retry-after": "nan"}, None),
        ({}, None),
    ],
)
def test_retry_after_is_read_in_all_its_forms(headers, seconds):
    assert retry_after(headers, datetime(2026, 1, 1, tzinfo=UTC)) == seconds


@pytest.mark.parametrize("trickles", [False, True])
async def test_a_server_that_never_finishes_hits_the_deadline_and_other_calls_finish(provider, client, trickles):
    async def slow(arrival):
        response = web.StreamResponse()
        while trickles:
            await response.prepare(arrival.request)
            await response.write(b" ")
            await asyncio.sleep(0.02)
        await asyncio.Event().wait()

    provider.script = lambda arrival: slow(arrival) if "temperature" in arrival.body else None
    failed, other = await asyncio.gather(
        failure_of(client.complete(call(seconds=0.3, temperature=1))), client.complete(call())
    )
    assert (failed.failure, other.text) == ("timeout", "Hello.")


@pytest.mark.parametrize(("status", "detail"), [(200, "over the limit"), (400, "answered 400")])
async def test_a_huge_reply_is_refused_without_being_read_whole(provider, client, status, detail):
    async def huge(arrival):
        response = web.StreamResponse(status=status)
        await response.prepare(arrival.request)
        for _ in range(20):
            await response.write(b"x" * 1_000_000)
        await asyncio.Event().wait()

    provider.script = huge
    assert detail in (await failure_of(client.complete(call()))).detail


async def test_a_reply_that_breaks_off_is_asked_for_again(provider, client):
    async def broken(arrival):
        response = web.StreamResponse(headers={"Content-Length": "100"})
        await response.prepare(arrival.request)
        arrival.request.transport.close()
        return response

    provider.script = lambda arrival: broken(arrival) if len(provider.arrived) == 1 else None
    assert (await client.complete(call())).text == "Hello."
