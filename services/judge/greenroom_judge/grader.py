from collections.abc import Sequence

from greenroom_common.api.outcomes import NO_USAGE
from greenroom_common.messages.documents import Judgement
from greenroom_common.models.calls import Completion, ModelCall, ModelFailed
from greenroom_common.models.client import ModelClient
from greenroom_judge.domain import splitting, verdicts
from greenroom_judge.domain.evidence import Evidence
from greenroom_judge.domain.splitting import Cuts
from greenroom_judge.splits import Splits

TRIES = 2


class Grader:
    """Makes the model calls for one case, and adds up what they used."""

    def __init__(self, models: ModelClient, model: str, seconds: float) -> None:
        self._models = models
        self._model = model
        self._seconds = seconds
        self.usage = NO_USAGE

    async def judge(self, evidence: Evidence, expectation: str, splits: Splits, organisation_id: str) -> Judgement:
        cuts = await splits.cuts(organisation_id, expectation, lambda: self.split(expectation))
        return await self.grade(evidence, splitting.requirements_of(expectation, cuts))

    async def split(self, expectation: str) -> Cuts:
        if splitting.needs_a_model(expectation):
            reply = await self._complete(splitting.split_call(expectation, self._model, self._seconds))
            if (cuts := splitting.proposed_cuts(expectation, reply.text)) is not None:
                return cuts
        return splitting.sentence_cuts(expectation)

    async def grade(self, evidence: Evidence, requirements: Sequence[str]) -> Judgement:
        faults: list[str] = []
        for _ in range(TRIES):
            call = verdicts.verdict_call(evidence, requirements, self._model, self._seconds, roomy=bool(faults))
            try:
                return verdicts.read_verdicts(await self._complete(call), requirements, evidence)
            except verdicts.Unreadable as fault:
                faults.append(str(fault))
        causes = ", and then ".join(dict.fromkeys(faults))
        raise ModelFailed("unavailable", f"The judge's reply could not be read, twice: {causes}.")

    async def _complete(self, call: ModelCall) -> Completion:
        completion = await self._models.complete(call)
        self.usage += completion.usage
        return completion
