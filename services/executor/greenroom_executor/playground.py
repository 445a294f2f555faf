"""Chats with a saved agent, under the sandbox's rules for a simulation. They are never conversations."""

from contextlib import AbstractAsyncContextManager, nullcontext
from datetime import timedelta
from typing import Any

from pymongo.errors import DuplicateKeyError

from greenroom_common import clock
from greenroom_common.api.agents import AgentConfig
from greenroom_common.api.chats import Chat
from greenroom_common.api.problems import Conflict, Invalid, NotFound, problem_of, require_same_request
from greenroom_common.api.tests import MOST_MESSAGES
from greenroom_common.digests import digest
from greenroom_common.infrastructure import Infrastructure
from greenroom_common.messages.documents import Script
from greenroom_common.messages.erasures import WholeAgent
from greenroom_common.meter.charges import Payer
from greenroom_common.meter.tab import Tab
from greenroom_common.requests.executor import ChatRequest, DeleteChat, GetChat, SendChatMessage
from greenroom_common.storage import mongo
from greenroom_common.storage.documents import encode
from greenroom_common.storage.mongo import Row
from greenroom_executor.credentials import Credentials
from greenroom_executor.domain.progress import Progress
from greenroom_executor.domain.replies import CaseFailed, require_storable
from greenroom_executor.domain.stand_ins import customer_turn
from greenroom_executor.replying import Replier
from greenroom_executor.revisions import Revisions
from greenroom_executor.scene import Scene
from greenroom_executor.tools.sandbox import LiveTools, Sandbox

FORMAT = 1
REPLY_SECONDS = 120
CHAT_LIFE = timedelta(days=30)


class _NoJournal:
    """Nobody takes a playground reply over: its message is marked as sent before the agent gets it."""

    async def save_step(self) -> None: ...

    async def commit_intent(self, action: str) -> None: ...

    def interruptible(self) -> AbstractAsyncContextManager[None]:
        return nullcontext()


class Playground:
    def __init__(self, infrastructure: Infrastructure, revisions: Revisions, live: LiveTools) -> None:
        self._infrastructure = infrastructure
        self._rows = infrastructure.database["executor.chats"]
        self._revisions = revisions
        self._live = live

    async def prepare(self) -> None:
        await mongo.expire_rows(self._rows)

    async def get(self, request: GetChat) -> Chat:
        return _chat(request, await self._row(request))

    async def delete(self, request: DeleteChat) -> None:
        """A reply that is under way only updates the row, so it cannot bring the chat back."""
        await self._rows.delete_one({"_id": (await self._row(request))["_id"]})

    async def remove_chats(self, organisation_id: str, target: WholeAgent) -> None:
        await self._rows.delete_many({"_id": mongo.under(f"{organisation_id}/{target.agent_id}")})

    async def send(self, request: SendChatMessage) -> Chat:
        agent = await self._revisions.get(request.organisation_id, request.agent.ref)
        if agent.acts_for_real and not request.message.allow_real_actions:
            raise Invalid.field("allow_real_actions", "This agent acts for real, so each message must allow that")
        request.settings.require_allowed(None if agent.endpoint else agent.model_on(request.message.platform), "model")
        row = await self._take_turn(request)
        if row is None:
            return await self._repeat(request)
        ended: Row = {"busy_until": clock.now()}
        try:
            progress = Progress.model_validate_json(row["progress"])
            if len(progress.turns) >= MOST_MESSAGES:
                raise Invalid.field("text", f"A chat has at most {MOST_MESSAGES} messages", MOST_MESSAGES)
            await self._reply(request, agent, progress)
            ended |= {"progress": require_storable(encode(progress)), f"sent.{request.message_id}.answered": True}
        except CaseFailed as failure:
            raise problem_of(failure.reason, f"{failure.reason}: {failure.detail}") from None
        finally:
            await self._rows.update_one({"_id": row["_id"], "turn": request.message_id}, {"$set": ended})
        return _chat(request, row | ended)

    async def _take_turn(self, request: SendChatMessage) -> Row | None:
        """None if the message has been sent before, the chat is busy, or there is no such chat."""
        now, sent = clock.now(), f"sent.{request.message_id}"
        taken = {
            "turn": request.message_id,
            "busy_until": now + timedelta(seconds=REPLY_SECONDS * 2),
            "updated_at": now,
            "expires_at": now + CHAT_LIFE,
            sent: {"digest": digest(encode(request.message))},
        }
        new = {
            "format": FORMAT,
            "organisation_id": request.organisation_id,
            "progress": encode(Progress(started_at=now)),
        }
        try:
            row: Row | None = await self._rows.find_one_and_update(
                {"_id": _key(request), sent: {"$exists": False}, "busy_until": {"$lte": now}},
                {"$set": taken, "$setOnInsert": new},
                upsert=request.opens,
                return_document=True,
            )
        except DuplicateKeyError:
            return None
        return row

    async def _repeat(self, request: SendChatMessage) -> Chat:
        row = await self._row(request)
        if earlier := row["sent"].get(request.message_id):
            require_same_request(earlier["digest"], digest(encode(request.message)))
            if not earlier.get("answered"):
                raise Conflict("This message was sent before, and has no answer. To send it again, use a new key.")
            return _chat(request, row)
        raise Conflict("The agent is still answering the last message.")

    async def _reply(self, request: SendChatMessage, agent: AgentConfig, progress: Progress) -> None:
        message = request.message
        progress.add_customer_turn(*customer_turn(message.text, progress.turns))
        payer = Payer(request.organisation_id, request.agent_id, request.chat_id, on_credits=False)
        scene = Scene(
            infrastructure=self._infrastructure,
            organisation_id=request.organisation_id,
            run_id=request.chat_id,
            case_id=request.chat_id,
            agent=agent,
            agent_ref=request.agent.ref,
            kind="simulation",
            script=Script(),
            platform=message.platform,
            model=agent.model_on(message.platform),
            modes={},
            reply_seconds=REPLY_SECONDS,
            progress=progress,
            journal=_NoJournal(),
            tab=Tab(self._infrastructure.meter, payer),
            call_folder=f"{request.chat_id}/{request.message_id}",
            credentials=Credentials(self._infrastructure.secrets, request.organisation_id, agent, request.chat_id),
        )
        async with scene.tab:
            await Replier(scene, await Sandbox.open(scene, self._live)).reply()

    async def _row(self, request: ChatRequest[Any]) -> Row:
        row = await self._rows.find_one({"_id": _key(request)})
        if row is None:
            raise NotFound(f"There is no chat {request.chat_id!r}.")
        return row


def _key(request: ChatRequest[Any]) -> str:
    return f"{request.organisation_id}/{request.agent_id}/{request.chat_id}"


def _chat(request: ChatRequest[Any], row: Row) -> Chat:
    turns = Progress.model_validate_json(row["progress"]).turns
    return Chat(id=request.chat_id, agent_id=request.agent_id, turns=turns, updated_at=row["updated_at"])
