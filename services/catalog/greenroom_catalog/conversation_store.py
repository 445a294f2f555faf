"""Real conversations. Unlike other texts they change, as a chat goes on, so each is one row that is replaced."""

import zlib
from collections.abc import Sequence
from datetime import datetime
from typing import Any, get_args

from pymongo import UpdateOne

from greenroom_common import clock
from greenroom_common.api.conversations import Channel, ConversationSummary, RealConversation
from greenroom_common.api.problems import NotFound
from greenroom_common.messages.forecasts import Asked
from greenroom_common.requests.catalog import AgentRequest
from greenroom_common.storage import mongo
from greenroom_common.storage.documents import encode
from greenroom_common.storage.mongo import Database, Row

FORMAT = 1
OPENING_CHARACTERS = 200
ASKED_MESSAGES = 6
ASKED_CHARACTERS = 400
LOTS = 2**32

_NOT_ERASED = {"erased": {"$exists": False}}


class ConversationStore:
    def __init__(self, database: Database) -> None:
        self._rows = database["catalog.conversations"]

    async def prepare(self) -> None:
        # One index serves the list, a channel's list and the forecast's sample, because each more slows the intake.
        await self._rows.create_index([("agent", 1), ("channel", 1), ("time", -1), ("id", -1), ("lot", 1)])

    async def put(self, organisation_id: str, agent_id: str, conversations: Sequence[RealConversation]) -> None:
        agent, now = f"{organisation_id}/{agent_id}", clock.now()
        writes = [
            UpdateOne(
                {"_id": f"{agent}/{each.id}", **_NOT_ERASED},
                {
                    "$set": {"organisation_id": organisation_id, "agent": agent, **_columns(each)},
                    "$setOnInsert": {} if each.time else {"time": now},
                },
                upsert=True,
            )
            for each in {each.id: each for each in conversations}.values()
        ]
        await mongo.upsert_all(self._rows, writes)

    async def erase(self, request: AgentRequest[Any], conversation_id: str) -> None:
        """An empty row keeps the id, so the conversation is dropped whenever it is sent again."""
        empty = {"format": FORMAT, "organisation_id": request.organisation_id, "erased": True}
        await self._rows.replace_one({"_id": f"{_agent(request)}/{conversation_id}"}, empty, upsert=True)

    async def remove_all(self, request: AgentRequest[Any]) -> None:
        await self._rows.delete_many({"_id": mongo.under(_agent(request))})

    async def get(
        self, request: AgentRequest[Any], conversation_id: str
    ) -> tuple[ConversationSummary, RealConversation]:
        row = await self._rows.find_one({"_id": f"{_agent(request)}/{conversation_id}", **_NOT_ERASED})
        if row is None:
            raise NotFound(f"There is no conversation {conversation_id!r}.")
        return _summary(row), RealConversation.model_validate_json(row["body"])

    async def newest(
        self, request: AgentRequest[Any], channel: Channel | None, before: tuple[datetime, str] | None, most: int
    ) -> list[ConversationSummary]:
        query = {
            "agent": _agent(request),
            # Naming every channel lets MongoDB merge their ranges of the index, in order.
            "channel": {"$in": [channel] if channel else get_args(Channel)},
            **mongo.before("time", "id", before),
        }
        rows = self._rows.find(query, {"body": 0, "asked": 0}).sort([("time", -1), ("id", -1)]).limit(most)
        return [_summary(row) for row in await rows.to_list()]

    async def sample(
        self, request: AgentRequest[Any], since: datetime, until: datetime, most: int
    ) -> tuple[int, list[Asked]]:
        """How many website conversations the period has, and about `most` of them, drawn evenly by their ids."""
        period = {"agent": _agent(request), "time": {"$gte": since, "$lte": until}, "channel": "website"}
        total = await self._rows.count_documents(period)
        drawn = {**period, "lot": {"$lt": LOTS * min(1, most / max(total, 1))}}
        rows = await self._rows.find(drawn, {"body": 0}, batch_size=2 * most).limit(2 * most).to_list()
        return total, [
            Asked(id=row["id"], time=row["time"], messages=row["asked"], thumbs_down=row["thumbs_down"] > 0)
            for row in rows
            if row["asked"]
        ]


def _agent(request: AgentRequest[Any]) -> str:
    return f"{request.organisation_id}/{request.agent_id}"


def _summary(row: Row) -> ConversationSummary:
    return ConversationSummary.model_validate(row, extra="ignore")


def _columns(conversation: RealConversation) -> Row:
    asked = [each.text for each in conversation.messages if each.role == "customer" and each.text.strip()]
    thumbs = [each.thumb for each in conversation.messages]
    return {
        "format": FORMAT,
        "id": conversation.id,
        "channel": conversation.channel,
        **({"time": conversation.time} if conversation.time else {}),
        "lot": zlib.crc32(conversation.id.encode()) * 2654435761 % LOTS,
        "opening": asked[0][:OPENING_CHARACTERS] if asked else "",
        "asked": [text[:ASKED_CHARACTERS] for text in asked[:ASKED_MESSAGES]],
        "thumbs_up": thumbs.count("up"),
        "thumbs_down": thumbs.count("down"),
        "body": encode(conversation),
    }
