"""Which groups of questions the saved tests cover."""

from collections.abc import Sequence

import numpy as np

from greenroom_forecaster.domain.grouping import RELATED, Places
from greenroom_forecaster.domain.similarity import Matrix

NEAREST = 3
SAME_QUESTION = 0.8


def covered(groups: Sequence[Places], alike: Matrix, tests: Matrix) -> list[bool]:
    """A test covers the group that it is nearest to, and any in which it would be as much at home as the members."""
    if not len(tests):
        return [False] * len(groups)
    fits = np.array([_nearness(tests[:, members], min(NEAREST, len(members))) for members in groups])
    best = fits.max(axis=0)
    found = []
    for members, fit in zip(groups, fits, strict=True):
        usual = _usual_nearness(members, alike)
        at_home = (fit >= max(RELATED, usual)) | ((fit == best) & (fit >= max(RELATED, usual / 2)))
        found.append(bool(at_home.any() or tests[:, members[0]].max() >= SAME_QUESTION))
    return found


def _nearness(rows: Matrix, nearest: int) -> Matrix:
    means: Matrix = np.sort(rows, axis=1)[:, -nearest:].mean(axis=1)
    return means


def _usual_nearness(members: Places, alike: Matrix) -> float:
    if len(members) == 1:
        return SAME_QUESTION
    within = alike[np.ix_(members, members)]
    np.fill_diagonal(within, 0)
    return min(SAME_QUESTION, float(np.median(_nearness(within, min(NEAREST, len(members) - 1)))))
