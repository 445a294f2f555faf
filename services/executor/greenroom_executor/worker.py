"""Plays one case as a leased job."""

from contextlib import AbstractAsyncContextManager

from pydantic import TypeAdapter

from greenroom_common import clock
from greenroom_common.api.outcomes import Reason
from greenroom_common.infrastructure import Infrastructure
from greenroom_common.jobs.cases import CaseJob
from greenroom_common.jobs.stops import Interrupted
from greenroom_common.messages.cases import CaseExecuted, CaseMessage, CaseReply, CaseSkipped, ExecuteCase, Execution
from greenroom_common.messages.documents import Performance, Script
from greenroom_common.storage.documents import encode
from greenroom_executor.credentials import Credentials
from greenroom_executor.domain.progress import Progress
from greenroom_executor.domain.replies import CaseFailed, require_storable
from greenroom_executor.replying import Replier
from greenroom_executor.revisions import Revisions
from greenroom_executor.scene import Scene
from greenroom_executor.simulation import simulate
from greenroom_executor.tools.sandbox import LiveTools, Sandbox

_SCRIPT = TypeAdapter(Script)


class _JobJournal:
    def __init__(self, case: CaseJob[ExecuteCase], progress: Progress) -> None:
        self._case = case
        self._progress = progress

    async def save_step(self) -> None:
        case = self._case
        await case.tab.settle()  # first, so that the stop marker is read as late as it can be
        stop = case.stops.mode(case.command.run_id)
        await self._save()
        if await stop == "now":
            raise Interrupted
        case.job.hand_back_if_draining()

    async def commit_intent(self, action: str) -> None:
        if await self._case.stops.mode(self._case.command.run_id) == "now":
            raise Interrupted
        # Written under the lease. A crash from here until the result is saved leaves an intent without a result.
        self._progress.intent = action
        await self._save()

    def interruptible(self) -> AbstractAsyncContextManager[None]:
        return self._case.stops.interruptible(self._case.command.run_id)

    async def _save(self) -> None:
        await self._case.job.save(require_storable(encode(self._progress)))


class Executor:
    def __init__(self, infrastructure: Infrastructure, revisions: Revisions, live: LiveTools) -> None:
        self._infrastructure = infrastructure
        self._revisions = revisions
        self._live = live

    async def work(self, case: CaseJob[ExecuteCase]) -> CaseReply:
        command, lease = case.command, case.job.lease
        marker = case.stops.mode(command.run_id)
        script = await self._infrastructure.documents.get(command.organisation_id, command.script_ref, _SCRIPT)
        stop = await marker
        if stop and lease.attempt == 1 and not lease.progress:
            return CaseSkipped(**command.address)
        progress = Progress.model_validate_json(lease.progress) if lease.progress else Progress(started_at=clock.now())
        scene = await self._scene(case, script, progress)
        failure, performance = await self._play(scene, command, stop == "now")
        ended_at = clock.now()
        if failure and script.persona and lease.attempt > 1:  # an earlier holder may have reserved the next reply
            await case.tab.refund_message(scene.message_key)
        if lease.attempt > 1 or failure == "interrupted":  # a charge may have been made, and its step not saved
            progress.usage = await case.tab.spent_on(command.case_id, "agent", "tool")
            progress.customer_usage = await case.tab.spent_on(command.case_id, "customer")
        ref, size = await case.store("performance", performance)
        execution = Execution(
            failure=failure,
            performance_ref=ref,
            size=size,
            usage=progress.usage,
            customer_usage=progress.customer_usage,
            started_at=progress.started_at,
            ended_at=ended_at,
        )
        return CaseExecuted(**command.address, execution=execution)

    def abandon(self, command: CaseMessage) -> CaseReply:
        return CaseExecuted(**command.address, execution=Execution(failure="interrupted"))

    async def _play(self, scene: Scene, command: ExecuteCase, stopped: bool) -> tuple[Reason | None, Performance]:
        progress, sandbox, failure = scene.progress, None, None
        try:
            if progress.intent:
                raise CaseFailed(
                    "interrupted", f"The executor stopped during {progress.intent}, which is never repeated."
                )
            if stopped:
                raise Interrupted
            sandbox = await Sandbox.open(scene, self._live)
            replier = Replier(scene, sandbox)
            if persona := scene.script.persona:
                await simulate(scene, replier, persona, command.customer_model)
            else:
                await replier.reply()
        except CaseFailed as error:
            failure = error
        except Interrupted:
            failure = CaseFailed("interrupted", "The run was stopped.")
        # What an unfinished reply did with its tools stays on record, but none of its text is an answer.
        unfinished = [progress.reply.as_turn().model_copy(update={"text": ""})] if progress.reply.tools else []
        performance = Performance(
            turns=[*progress.turns, *unfinished],
            ending=None if failure else progress.ending,
            tools=sandbox.treatments if sandbox else {},
            observable=sandbox.observable if sandbox else [],
            detail=failure.detail if failure else None,
        )
        return failure.reason if failure else None, performance

    async def _scene(self, case: CaseJob[ExecuteCase], script: Script, progress: Progress) -> Scene:
        command, settings = case.command, case.command.settings
        agent = await self._revisions.get(command.organisation_id, command.agent_ref)
        return Scene(
            infrastructure=self._infrastructure,
            organisation_id=command.organisation_id,
            run_id=command.run_id,
            case_id=command.case_id,
            agent=agent,
            agent_ref=command.agent_ref,
            kind=script.kind,
            script=script,
            platform=settings.simulation_platform if script.persona else settings.platform,
            model=settings.model,
            modes=settings.tools,
            reply_seconds=settings.reply_seconds,
            progress=progress,
            journal=_JobJournal(case, progress),
            tab=case.tab,
            call_folder=command.case_id,
            credentials=Credentials(self._infrastructure.secrets, command.organisation_id, agent, command.case_id),
        )
