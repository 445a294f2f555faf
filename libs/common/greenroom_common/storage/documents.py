"""Immutable texts, scoped by organisation.

A reference is a path that starts with the text's owner (`run_…/3/performance-1`), so erasing an owner
is one range delete.
"""

from collections.abc import Mapping, Sequence
from datetime import datetime
from itertools import batched

from pydantic import BaseModel, TypeAdapter

from greenroom_common.batching import Batcher
from greenroom_common.storage import mongo
from greenroom_common.storage.mongo import Database, Row
from greenroom_common.storage.unclaimed import UnclaimedFolders

FORMAT = 1
# MongoDB holds 16 MB in a row, so a larger document continues in further rows.
PART_BYTES = 8_000_000


class DocumentMissing(LookupError):
    """The document was erased, or has expired."""


def encode(document: BaseModel) -> bytes:
    return document.__pydantic_serializer__.to_json(document)


class DocumentStore:
    def __init__(self, database: Database) -> None:
        self._rows = database["documents"]
        self.unclaimed = UnclaimedFolders(database)
        self._writer: Batcher[list[Row], None] = Batcher(self._insert)
        self._reader: Batcher[list[str], list[Row | None]] = Batcher(self._find)

    async def prepare(self) -> None:
        await mongo.expire_rows(self._rows)
        await self.unclaimed.prepare()

    async def put(self, organisation_id: str, bodies: Mapping[str, bytes], expires_at: datetime | None = None) -> None:
        """The first body stored under a reference stays."""
        shared = {"format": FORMAT, **mongo.expiry(expires_at)}
        rows: list[Row] = []
        for ref, body in bodies.items():
            key = f"{organisation_id}/{ref}"
            parts = [body[start : start + PART_BYTES] for start in range(0, len(body), PART_BYTES)] or [b""]
            rows += ({"_id": _part(key, n), "body": part, **shared} for n, part in enumerate(parts[1:], 1))
            rows.append({"_id": key, "body": parts[0], "parts": len(parts), **shared})
        await self._writer.submit(rows)

    async def bodies(self, organisation_id: str, refs: Sequence[str]) -> list[bytes]:
        found = await self.remaining(organisation_id, refs)
        try:
            return [found[ref] for ref in refs]
        except KeyError as missing:
            raise DocumentMissing(*missing.args) from None

    async def remaining(self, organisation_id: str, refs: Sequence[str]) -> dict[str, bytes]:
        """The bodies by reference, without those that have been erased."""
        found = {}
        for ref, row in zip(refs, await self._read(organisation_id, refs), strict=True):
            if row and row["parts"] == 1:
                found[ref] = row["body"]
            elif row and all(
                rest := await self._read(organisation_id, [_part(ref, n) for n in range(1, row["parts"])])
            ):
                found[ref] = b"".join(part["body"] for part in (row, *rest) if part)
        return found

    async def get[Document](self, organisation_id: str, ref: str, reader: TypeAdapter[Document]) -> Document:
        [body] = await self.bodies(organisation_id, [ref])
        return reader.validate_json(body)

    async def erase(self, organisation_id: str, *folders: str) -> None:
        """Removes the documents at, and under, each of these paths."""
        keys = [f"{organisation_id}/{folder}" for folder in folders]
        for some in batched(keys, 200, strict=False):
            await self._rows.delete_many(
                {"$or": [{"_id": {"$in": some}}, *({"_id": mongo.under(key)} for key in some)]}
            )

    async def erase_all_but(self, organisation_id: str, folder: str, ref: str) -> None:
        kept = f"{organisation_id}/{ref}"
        await self._rows.delete_many(
            {"_id": mongo.under(f"{organisation_id}/{folder}"), "$nor": [{"_id": kept}, {"_id": mongo.under(kept)}]}
        )

    async def _read(self, organisation_id: str, refs: Sequence[str]) -> list[Row | None]:
        return await self._reader.submit([f"{organisation_id}/{ref}" for ref in refs])

    async def _insert(self, batches: list[list[Row]]) -> None:
        await mongo.insert_absent(self._rows, [*batch for batch in batches])

    async def _find(self, batches: list[list[str]]) -> list[list[Row | None]]:
        rows = iter(await mongo.find_each(self._rows, [*batch for batch in batches]))
        return [[next(rows) for _ in batch] for batch in batches]


def _part(path: str, number: int) -> str:
    """Under the document, so that it is erased with it, and after an empty segment, which no reference has."""
    return f"{path}//{number}"
