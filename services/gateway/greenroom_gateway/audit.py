"""Who changed or ran what. An entry holds ids and never a body, so no customer text and no secret."""

import logging
import re
from collections.abc import Awaitable, Callable, Mapping
from datetime import timedelta
from itertools import count
from typing import Any

from fastapi import Response
from fastapi.exceptions import RequestValidationError
from pydantic_core import from_json
from pymongo import UpdateOne
from pymongo.errors import PyMongoError
from starlette.exceptions import HTTPException

from greenroom_common import clock
from greenroom_common.api.access import AuditEntry
from greenroom_common.api.paging import Page, Paging
from greenroom_common.api.problems import Invalid, Problem
from greenroom_common.batching import Batcher
from greenroom_common.ids import new_id
from greenroom_common.storage import mongo
from greenroom_common.storage.mongo import Database, Row
from greenroom_gateway.accounts import Accounts
from greenroom_gateway.domain.access import OPERATOR, Caller
from greenroom_gateway.listing import newest_first

log = logging.getLogger(__name__)

FORMAT = 1
_OUR_ID = re.compile(r"[a-z]{1,20}_[0-9a-f]{24}")


class Audit:
    def __init__(self, database: Database, accounts: Accounts, days: int) -> None:
        self._rows, self._accounts, self._life = database["gateway.audit"], accounts, timedelta(days=days)
        self._writer: Batcher[Row, None] = Batcher(self._write)
        self._order = count()

    async def prepare(self) -> None:
        for filtered in ([], ["actor.id"], ["operation"]):
            await self._rows.create_index(["organisation_id", *filtered, ("at", -1), ("id", -1)])
        await mongo.expire_rows(self._rows)

    async def page(
        self, organisation_id: str, paging: Paging, actor: str | None, operation: str | None
    ) -> Page[AuditEntry]:
        filters = {field: value for field, value in {"actor.id": actor, "operation": operation}.items() if value}
        return await newest_first(AuditEntry, self._rows, {"organisation_id": organisation_id, **filters}, paging, "at")

    async def recording(
        self, caller: Caller, operation: str, path: Mapping[str, Any], act: Callable[[], Awaitable[Response]]
    ) -> Response:
        """The entry is written first, so no crash leaves a change without one."""
        at = clock.now()
        entry = {
            "format": FORMAT,
            # The counter keeps one replica's entries of the same millisecond in order.
            "id": new_id(f"audit_{next(self._order):012x}"),
            "organisation_id": caller.organisation_id,
            "at": at,
            "expires_at": at + self._life,
            "actor": caller.as_actor().model_dump(),
            "operation": operation,
            # Until the operation has accepted it, a part of the path could be any text.
            "target": {name: value for name, value in path.items() if _OUR_ID.fullmatch(str(value))},
            "status": None,
        }
        await self._writer.submit(entry)
        try:
            response = await act()
        except Exception as error:
            await self._complete(entry | {"status": _status_of(error)})
            raise
        target = {name: str(value)[:100] for name, value in path.items()} | _subject_of(response)
        await self._complete(entry | {"status": response.status_code, "target": target})
        return response

    async def _complete(self, entry: Row) -> None:
        """An organisation also sees what the operator did to it, unless that was to delete it."""
        try:
            await self._writer.submit(entry)
            if entry["organisation_id"] == OPERATOR.organisation_id:
                concerned = entry["target"].get("organisation_id") or entry["target"].get("id")
                if concerned and await self._accounts.find(concerned):
                    await self._writer.submit(entry | {"organisation_id": concerned})
        except PyMongoError as error:
            log.warning("The audit entry %s stays without its outcome: %s", entry["id"], error)

    async def _write(self, entries: list[Row]) -> None:
        writes = [
            # An outcome does not bring back an entry that has been deleted with its organisation.
            UpdateOne({"_id": f"{each['organisation_id']}/{each['id']}"}, {"$set": each}, upsert=_is_new(each))
            for each in entries
        ]
        await mongo.through_outages(lambda: self._rows.bulk_write(writes, ordered=False))


def _is_new(entry: Row) -> bool:
    return entry["status"] is None or entry["actor"]["kind"] == "operator"


def _status_of(error: Exception) -> int:
    match error:
        case Problem():
            return error.details.status
        case HTTPException():
            return error.status_code
        case RequestValidationError():
            return Invalid.status
        case _:
            return Problem.status


def _subject_of(response: Response) -> dict[str, str]:
    reply = from_json(bytes(response.body)) if response.body else None
    if not isinstance(reply, dict):
        return {}
    if "id" not in reply and isinstance(reply.get("agent"), dict):
        reply = reply["agent"]
    return {field: reply[field] for field in ("id", "role") if isinstance(reply.get(field), str)}
