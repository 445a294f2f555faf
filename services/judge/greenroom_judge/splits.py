from collections.abc import Awaitable, Callable
from dataclasses import asdict

from greenroom_common.batching import Batcher
from greenroom_common.caching import Once
from greenroom_common.digests import digest
from greenroom_common.storage import mongo
from greenroom_common.storage.mongo import Database, Row
from greenroom_judge.domain.limits import Limit
from greenroom_judge.domain.splitting import Split

FORMAT = 1
CACHED_SPLITS = 20_000


class Splits:
    """Every run sees the same requirements: a text's first split is kept, and the winner of a race is used.

    Only offsets and the numbers of limits are stored, so there is no text here to erase.
    """

    def __init__(self, database: Database) -> None:
        self._rows = database["judge.splits"]
        self._known: Once[str, Split] = Once(CACHED_SPLITS)
        self._reader: Batcher[str, Row | None] = Batcher(lambda keys: mongo.find_each(self._rows, keys))
        self._writer: Batcher[Row, bool] = Batcher(self._insert)

    async def of(self, organisation_id: str, expectation: str, split: Callable[[], Awaitable[Split]]) -> Split:
        key = f"{organisation_id}/{digest(expectation)}"

        async def find_or_split() -> Split:
            row = await self._reader.submit(key)
            while row is None:
                made = await split()
                row = {
                    "_id": key,
                    "format": FORMAT,
                    "organisation_id": organisation_id,
                    "cuts": made.cuts,
                    "limits": {str(position): asdict(limit) for position, limit in made.limits.items()},
                }
                if not await self._writer.submit(row):
                    row = await self._reader.submit(key)
            limits = {int(position): Limit(**limit) for position, limit in row.get("limits", {}).items()}
            return Split(list(row["cuts"]), limits)

        return await self._known.get(key, find_or_split)

    async def _insert(self, rows: list[Row]) -> list[bool]:
        present = await mongo.insert_absent(self._rows, rows)
        return [position not in present for position in range(len(rows))]
