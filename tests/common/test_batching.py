import asyncio

import pytest

from greenroom_common.batching import Batcher


async def test_what_arrives_during_a_flush_goes_out_together_in_the_next():
    batches, flushing, gate = [], asyncio.Event(), asyncio.Event()

    async def flush(items):
        batches.append(items)
        flushing.set()
        await gate.wait()
        return [item * 2 for item in items]

    batcher = Batcher(flush)
    first = batcher.submit(0)
    await flushing.wait()
    others = [batcher.submit(item) for item in range(1, 100)]
    gate.set()

    assert await asyncio.gather(first, *others) == list(range(0, 200, 2))
    assert batches == [[0], list(range(1, 100))]


async def test_a_loop_that_is_never_idle_does_not_hold_a_lone_item_back_for_ever():
    async def flush(items):
        return items

    answer = Batcher(flush).submit("lone")
    while not answer.done():
        sum(range(100_000))
        await asyncio.sleep(0)

    assert answer.result() == "lone"


async def test_a_failed_flush_fails_its_own_items_and_no_later_ones():
    async def flush(items):
        if "bad" in items:
            raise ValueError
        return items

    batcher = Batcher(flush)
    with pytest.raises(ValueError):
        await batcher.submit("bad")

    assert await batcher.submit("good") == "good"
