from collections.abc import Mapping, Sequence

from greenroom_common.api.outcomes import NO_USAGE
from greenroom_common.messages.documents import Judgement
from greenroom_common.meter.tab import Tab
from greenroom_common.models.calls import Completion, ModelCall, ModelFailed
from greenroom_judge.domain import splitting, verdicts
from greenroom_judge.domain.evidence import Evidence
from greenroom_judge.domain.limits import Limit, characters
from greenroom_judge.domain.splitting import Split
from greenroom_judge.splits import Splits

TRIES = 2


class Grader:
    """Makes the model calls for one case, and adds up what they used."""

    def __init__(self, tab: Tab, folder: str, model: str, seconds: float) -> None:
        self._tab = tab
        self._folder = folder
        self._model = model
        self._seconds = seconds
        self._tried_to_split = False
        self.usage = NO_USAGE

    async def judge(self, evidence: Evidence, expectation: str, splits: Splits, organisation_id: str) -> Judgement:
        split = None
        while split is None:
            try:
                split = await splits.of(organisation_id, expectation, lambda: self._split(expectation))
            except ModelFailed as error:
                # Cases share a split that is under way. Another run's ceiling must not stop this one.
                if self._tried_to_split or error.failure != "credits_exhausted":
                    raise
        return await self._grade(evidence, splitting.requirements_of(expectation, split.cuts), split.limits)

    async def grade(self, evidence: Evidence, requirements: Sequence[str]) -> Judgement:
        """Takes the requirements as they are given."""
        return await self._grade(evidence, requirements, splitting.limits_among(requirements))

    async def _split(self, expectation: str) -> Split:
        self._tried_to_split = True
        if not splitting.needs_a_model(expectation):
            return splitting.split_of(expectation)
        reply = await self._complete("split", splitting.split_call(expectation, self._model, self._seconds))
        await self._tab.settle()  # a split that has been kept is never asked for again
        return splitting.split_of(expectation, reply.text)

    async def _grade(self, evidence: Evidence, requirements: Sequence[str], limits: Mapping[int, Limit]) -> Judgement:
        # A chat has no one text that is the whole answer.
        if evidence.whole_chat or not limits:
            return await self._ask(evidence, requirements)
        others = [text for position, text in enumerate(requirements) if position not in limits]
        opinions = iter((await self._ask(evidence, others)).requirements)
        count = characters(evidence.agent_words)
        return Judgement(
            requirements=[
                limits[position].decide(text, count) if position in limits else next(opinions)
                for position, text in enumerate(requirements)
            ]
        )

    async def _ask(self, evidence: Evidence, requirements: Sequence[str]) -> Judgement:
        if not requirements:
            return Judgement()
        faults: list[str] = []
        for _ in range(TRIES):
            call = verdicts.verdict_call(evidence, requirements, self._model, self._seconds, roomy=bool(faults))
            try:
                return verdicts.read_verdicts(
                    await self._complete(f"verdicts{len(faults) + 1}", call), requirements, evidence
                )
            except verdicts.Unreadable as fault:
                faults.append(str(fault))
        causes = ", and then ".join(dict.fromkeys(faults))
        raise ModelFailed("unavailable", f"The judge's reply could not be read, twice: {causes}.")

    async def _complete(self, name: str, call: ModelCall) -> Completion:
        completion = await self._tab.complete(f"{self._folder}/{name}", "judge", call)
        self.usage += completion.usage
        return completion
