from greenroom_common.api.conversations import Suggestion
from greenroom_common.api.problems import ModelOrAgentFailed, problem_of
from greenroom_common.ids import new_id
from greenroom_common.meter.charges import Payer
from greenroom_common.meter.meter import Meter
from greenroom_common.meter.tab import Tab
from greenroom_common.models.calls import ModelFailed
from greenroom_common.requests.judge import Suggest
from greenroom_judge.domain.suggestions import read_suggestion, suggestion_call


class Suggesting:
    def __init__(self, meter: Meter) -> None:
        self._meter = meter

    async def suggest(self, request: Suggest) -> Suggestion:
        payer = Payer(request.organisation_id, request.agent_id, new_id("suggestion"))
        call = suggestion_call(request.given, request.context, request.model)
        try:
            async with Tab(self._meter, payer) as tab:
                reply = await tab.complete(payer.owner, "suggestion", call)
        except ModelFailed as failure:
            raise problem_of(failure.failure, failure.detail) from None
        if suggestion := read_suggestion(reply, request.given.want):
            return suggestion
        raise ModelOrAgentFailed(f"{request.model} gave no usable draft. Try again, or write one yourself.")
