"""Creates every service's indexes without starting any service on real data.

A service makes its indexes as it starts, and also begins to claim jobs and sweep runs. So each is started
on empty scratch collections, and what it made there is copied. There is no second list to keep in step.
"""

import secrets
from contextlib import AsyncExitStack
from importlib import import_module
from typing import cast

from greenroom_cli.stack.services import SERVICES
from greenroom_common.bus.memory import MemoryBus
from greenroom_common.dispatch import DirectServices
from greenroom_common.infrastructure import assembled
from greenroom_common.settings import Settings
from greenroom_common.storage.mongo import Database
lazy from greenroom_gateway.main import wired_app


async def create_indexes(database: Database, settings: Settings) -> int:
    """Returns how many the services need."""
    scratch, count = f"scratch-{secrets.token_hex(4)}", 0
    ours = {"name": {"$regex": rf"^{scratch}\."}}
    try:
        # Indexing a collection gives the one named beneath it, so the scratch needs no rights to another database.
        await _start_and_stop(cast(Database, database[scratch]), settings)
        for name in await database.list_collection_names(filter=ours):
            if indexes := [index async for index in database[name].list_indexes() if index["name"] != "_id_"]:
                await database.command("createIndexes", name.removeprefix(f"{scratch}."), indexes=indexes)
                count += len(indexes)
    finally:
        for name in await database.list_collection_names(filter=ours):
            await database.drop_collection(name)
    return count


async def _start_and_stop(scratch: Database, settings: Settings) -> None:
    async with assembled(settings, scratch, MemoryBus()) as infrastructure, AsyncExitStack() as stack:
        await wired_app(infrastructure, DirectServices({}))
        for name in SERVICES:
            if name != "gateway":
                await stack.enter_async_context(import_module(f"greenroom_{name}.main").running(infrastructure))
