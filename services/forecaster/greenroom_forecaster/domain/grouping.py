"""Questions into groups.

Two wordings of one request often share few words, but they share neighbours. So two questions are near if
they are alike, or if short random walks over the nearest neighbours lead from both to the same places.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform
from sklearn.preprocessing import normalize

from greenroom_forecaster.domain.similarity import Matrix

type Places = NDArray[np.intp]

STEPS = 3
MOST_NEIGHBOURS = 30
WALK_WEIGHT = 0.25
RELATED = 0.3
# How near the questions of one group are on average.
CUT_BY_WORDING = 0.1
# The same with embeddings, as a share of how near a question's nearest neighbour usually is.
CUT_BY_MEANING = 1 / 3
# Among few questions even the nearest are unrelated, so the walk and the cut apply fully only from this many on.
ENOUGH_TO_WALK = 200


@dataclass(frozen=True, slots=True)
class Groups:
    members: list[Places]
    """The most typical first."""
    cohesion: list[float]
    """How much the most typical question is like the others. A loose group is often several topics."""
    overlap: Matrix
    """Between each two groups, from 0 to 1."""


def grouped(alike: Matrix, counts: Matrix, *, by_meaning: bool) -> Groups:
    """`counts` says how often each distinct question was asked."""
    if len(alike) == 1:
        return Groups([np.zeros(1, np.intp)], [1], np.ones((1, 1), np.float32))
    reach, trust = _reach(alike, counts), min(1, len(alike) / ENOUGH_TO_WALK)
    full_cut = CUT_BY_MEANING * _nearest(alike) if by_meaning else CUT_BY_WORDING
    cut, near = trust * full_cut + (1 - trust) * RELATED, squareform(alike, checks=False)
    if not by_meaning:
        walk = trust * WALK_WEIGHT
        near = walk * squareform(reach @ reach.T, checks=False) + (1 - walk) * near
    labels = fcluster(linkage((1 - near).clip(0), "average"), 1 - cut, "distance") - 1
    members = [_by_typicality(np.flatnonzero(labels == label), alike, counts) for label in range(labels.max() + 1)]
    centres = normalize(sparse.csr_array((counts, (labels, np.arange(len(labels))))) @ reach)
    cohesion = [float(np.average(alike[each[0], each], weights=counts[each])) if by_meaning else 1 for each in members]
    return Groups(members, cohesion, trust * (centres @ centres.T).clip(0, 1))


def _nearest(alike: Matrix) -> float:
    return float(np.median([np.partition(row, -2)[-2] for row in alike]))


def _reach(alike: Matrix, counts: Matrix) -> Matrix:
    size = len(alike)
    neighbours = min(MOST_NEIGHBOURS, round(size**0.5 * 2 / 3))
    nearest = np.array([np.argpartition(-row, neighbours)[: neighbours + 1].copy() for row in alike]).ravel()
    rows = np.arange(size).repeat(neighbours + 1)
    links = sparse.csr_array((alike[rows, nearest] ** 2 * (rows != nearest), (rows, nearest)), shape=alike.shape)
    links = (links + links.T) / 2
    # A question that is like no other, or is asked often in the same words, mostly stays where it is.
    staying = np.maximum(links.max(axis=1).toarray().ravel(), RELATED**2) + np.log(counts)
    links = links + sparse.diags_array(staying)
    step = normalize(links, "l1").astype(np.float32)
    reach: Matrix = step.toarray()
    for _ in range(STEPS - 1):
        reach = step @ reach
    reach /= np.sqrt(links.sum(axis=1))
    normalize(reach, copy=False)
    return reach


def _by_typicality(members: Places, alike: Matrix, counts: Matrix) -> Places:
    """Squaring favours a group's dense core over a question that lies between two of its parts."""
    within = alike[np.ix_(members, members)] ** 2 @ counts[members]
    order: Places = np.argsort(-within, kind="stable")
    return members[order]
