from collections import Counter
from collections.abc import Mapping

from greenroom_common.api.judging import Agreement
from greenroom_common.api.outcomes import Verdict


def agreement(judge_model: str, counts: Mapping[tuple[Verdict, Verdict], int]) -> Agreement:
    """`counts` is keyed by what people say, then by what the judge said."""
    pairs = Counter({pair: count for pair, count in counts.items() if pair[0] != "not_assessable"})
    people, judge = Counter[Verdict](), Counter[Verdict]()
    for (truth, verdict), count in pairs.items():
        people[truth] += count
        judge[verdict] += count
    total, good, bad = pairs.total(), people["met"], people["not_met"]
    passes, fails = pairs["met", "met"], pairs["not_met", "not_met"]
    by_chance = good * judge["met"] + bad * judge["not_met"]
    return Agreement(
        judge_model=judge_model,
        verdicts=total,
        balanced_accuracy=(passes / good + fails / bad) / 2 if good and bad else None,
        kappa=_share((passes + fails) * total - by_chance, total * total - by_chance),
        false_passes=pairs["not_met", "met"],
        false_pass_rate=_share(pairs["not_met", "met"], bad),
        not_assessable_rate=_share(judge["not_assessable"], total),
    )


def _share(part: int, whole: int) -> float | None:
    return part / whole if whole else None
