from greenroom_common.api.base import Shape
from greenroom_common.api.paging import BY_TIME, Page, Paging
from greenroom_common.storage import mongo
from greenroom_common.storage.mongo import Collection, Row


async def newest_first[Item: Shape](
    kind: type[Item], collection: Collection, query: Row, paging: Paging, time: str = "created_at"
) -> Page[Item]:
    found = collection.find({**query, **mongo.before(time, "id", paging.position(BY_TIME))})
    rows = await found.sort([(time, -1), ("id", -1)]).limit(paging.limit + 1).to_list()
    kept, cursor = paging.cut(rows, lambda row: (row[time], row["id"]))
    items = [kind.model_validate(row, extra="ignore") for row in kept]
    return Page[kind](items=items, next_cursor=cursor)  # type: ignore[valid-type]
