from greenroom_common.api.conversations import Suggestion
from greenroom_common.api.problems import ModelOrAgentFailed
from greenroom_common.models.calls import ModelFailed
from greenroom_common.models.client import ModelClient
from greenroom_common.requests.judge import Suggest
from greenroom_judge.domain.suggestions import read_suggestion, suggestion_call


class Suggesting:
    def __init__(self, models: ModelClient) -> None:
        self._models = models

    async def suggest(self, request: Suggest) -> Suggestion:
        try:
            reply = await self._models.complete(suggestion_call(request.given, request.context, request.model))
        except ModelFailed as failure:
            raise ModelOrAgentFailed(failure.detail) from None
        if suggestion := read_suggestion(reply, request.given.want):
            return suggestion
        raise ModelOrAgentFailed(f"{request.model} gave no usable draft. Try again, or write one yourself.")
