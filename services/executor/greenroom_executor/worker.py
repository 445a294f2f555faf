import asyncio

from pydantic import TypeAdapter

from greenroom_common import clock
from greenroom_common.api.agents import AgentConfig
from greenroom_common.api.outcomes import NO_USAGE, Reason
from greenroom_common.api.results import Turn
from greenroom_common.caching import Once
from greenroom_common.infrastructure import Infrastructure
from greenroom_common.jobs.cases import CaseJob
from greenroom_common.jobs.stops import Interrupted
from greenroom_common.messages.cases import CaseExecuted, CaseReply, CaseSkipped, ExecuteCase, Execution
from greenroom_common.messages.documents import Performance, Script
from greenroom_common.models.calls import ModelCall, ModelFailed
from greenroom_executor.domain.prompting import agent_messages
from greenroom_executor.domain.replies import CaseFailed, require_answer

CACHED_AGENTS = 64
_AGENT, _SCRIPT = TypeAdapter(AgentConfig), TypeAdapter(Script)


class Executor:
    def __init__(self, infrastructure: Infrastructure) -> None:
        self._documents = infrastructure.documents
        self._models = infrastructure.models
        self._agents: Once[tuple[str, str], AgentConfig] = Once(CACHED_AGENTS)

    async def work(self, case: CaseJob[ExecuteCase]) -> CaseReply:
        command, started_at = case.command, clock.now()
        organisation_id = command.organisation_id
        stop, script = await asyncio.gather(
            case.stops.mode(command.run_id), self._documents.get(organisation_id, command.script_ref, _SCRIPT)
        )
        if stop and case.job.lease.attempt == 1:
            return CaseSkipped(**command.address)
        agent = await self._agents.get(
            (organisation_id, command.agent_ref),
            lambda: self._documents.get(organisation_id, command.agent_ref, _AGENT),
        )
        call = ModelCall(
            command.settings.model, agent_messages(agent, script.conversation), command.settings.reply_seconds
        )
        failure: Reason | None = None
        usage = NO_USAGE
        try:
            try:
                async with case.stops.interruptible(command.run_id):
                    completion = await self._models.complete(call)
            except ModelFailed as error:
                raise CaseFailed.of_agent(error) from None
            usage = completion.usage
            performance = Performance(turns=[Turn(role="agent", text=require_answer(completion.text))])
        except CaseFailed as error:
            failure, performance = error.reason, Performance(detail=error.detail)
        except Interrupted:
            failure, performance = "interrupted", Performance()
        ended_at = clock.now()
        ref, size = await case.store("performance", performance)
        execution = Execution(
            failure=failure,
            performance_ref=ref,
            size=size,
            usage=usage,
            started_at=started_at,
            ended_at=ended_at,
        )
        return CaseExecuted(**command.address, execution=execution)

    def abandon(self, command: ExecuteCase) -> CaseReply:
        return CaseExecuted(**command.address, execution=Execution(failure="interrupted"))
