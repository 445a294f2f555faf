import asyncio
import random

import pytest

from greenroom_common.storage.documents import PART_BYTES, DocumentMissing, DocumentStore


@pytest.fixture
def documents(database):
    return DocumentStore(database)


def large(size=17_000_000):
    return random.Random(size).randbytes(size)


async def test_a_document_belongs_to_one_organisation(documents):
    await documents.put("bakery", {"run/text": b"ours"})
    await documents.put("garage", {"run/text": b"theirs"})

    ours, theirs, missing = await asyncio.gather(
        *(documents.bodies(organisation, ["run/text"]) for organisation in ("bakery", "garage", "florist")),
        return_exceptions=True,
    )

    assert (ours, theirs, type(missing)) == ([b"ours"], [b"theirs"], DocumentMissing)


async def test_the_first_body_stored_under_a_reference_stays(documents):
    await documents.put("org", {"run/a": b"first"})
    await documents.put("org", {"run/a": large(PART_BYTES + 1), "run/b": b"new"})

    assert await documents.bodies("org", ["run/b", "run/a", "run/b"]) == [b"new", b"first", b"new"]


@pytest.mark.parametrize("size", [0, PART_BYTES, 17_000_000])
async def test_a_document_of_any_size_comes_back_whole(documents, size):
    await documents.put("org", {"run/text": large(size)})

    assert await documents.bodies("org", ["run/text"]) == [large(size)]


async def test_a_large_document_does_not_collide_with_those_under_its_path(documents):
    bodies = {"run/text/1": b"small", "run/text": large(PART_BYTES + 1)}

    await documents.put("org", bodies)

    assert await documents.bodies("org", list(bodies)) == list(bodies.values())


async def test_erasing_an_owner_removes_all_its_texts_and_no_others(documents, database):
    await documents.put("org", {"run_1": b"at", "run_1/0/script": b"under", "run_1/large": large(PART_BYTES + 1)})
    await documents.put("org", {"run_10": b"kept", "run_10/0": b"kept", "run_1-b/0": b"kept"})
    await documents.put("other", {"run_1/0/script": b"kept"})

    await documents.erase("org", "run_1")

    assert [row["body"] async for row in database.documents.find()] == [b"kept"] * 4
    with pytest.raises(DocumentMissing):
        await documents.bodies("org", ["run_1/0/script"])
