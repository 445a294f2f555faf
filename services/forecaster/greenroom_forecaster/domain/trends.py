"""Whether a topic's share of the traffic is moving."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta

from scipy.special import bdtr, bdtrc

from greenroom_common.api.forecasts import Trend

# The last parts of the period. The short ones find what has only just begun.
WINDOWS = (1 / 2, 1 / 4, 1 / 10, 1 / 30)
# Strict, because every topic is looked at in every window.
BY_CHANCE = 0.002
FEWEST = 3
FACTOR = 1.5
# Conversations that came without a time have that of their upload, whose order means nothing.
SHORTEST_PERIOD = timedelta(hours=1)


class Timeline:
    def __init__(self, times: Iterable[datetime]) -> None:
        ordered = sorted(times)
        self._total, period = len(ordered), ordered[-1] - ordered[0]
        starts = [ordered[-1] - period * part for part in WINDOWS] if period >= SHORTEST_PERIOD else []
        self._windows = [(start, self._total - bisect_left(ordered, start)) for start in starts]

    def outlook(self, times: Sequence[datetime]) -> tuple[Trend, float]:
        """A topic's trend and the share to expect of it: its recent one, if chance does not explain the change."""
        count, share = len(times), len(times) / self._total
        moves: list[tuple[float, Trend, float]] = []
        for start, everyone in self._windows if count >= FEWEST else ():
            recent, part = sum(time >= start for time in times), everyone / self._total
            now, before = recent / everyone, (count - recent) / (self._total - everyone)
            if recent >= FEWEST and now > FACTOR * before:
                moves.append((bdtrc(recent - 1, count, part), "rising", now))
            elif before > FACTOR * now:
                moves.append((bdtr(recent, count, part), "falling", (now + share) / 2))
        if moves and (surest := min(moves))[0] < BY_CHANCE:
            return surest[1:]
        return "steady", share
