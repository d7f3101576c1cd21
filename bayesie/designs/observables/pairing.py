"""Finding matches on a score, by sorting: no all-pairs matrix. Tied candidates share the match equally."""

from typing import NamedTuple

import numpy as np

from bayesie.effect.arrays import Bools, Floats, Ints
from bayesie.regression.least_squares import group_sums

TIE = 1e-11  # scores this close differ only by rounding


class Matches(NamedTuple):
    """Candidates fall into groups. Each seeker is matched to the groups `first` and `second`, often the same."""

    group: Ints
    first: Ints
    second: Ints
    found: Bools
    shared: tuple[Ints, Floats] | None = None  # each seeker's group of ties, and the share of it that was matched

    def apply(self, values: Floats, seeker_weights: Floats, candidate_weights: Floats) -> tuple[Floats, Floats, Floats]:
        """Each seeker's matched mean of `values`; each candidate's total use; the sum of its squared shares."""
        size = int(max(self.group.max(), self.first.max())) + 1
        sums, totals = (group_sums(v, self.group, size) for v in (candidate_weights * values, candidate_weights))
        two = self.second != self.first
        pool = np.where(self.found, totals[self.first] + two * totals[self.second], np.inf)
        uses = [
            (group_sums(share, self.first, size) + group_sums(share * two, self.second, size))[self.group]
            for share in (seeker_weights / pool, (seeker_weights / pool) ** 2)
        ]
        return (
            (sums[self.first] + two * sums[self.second]) / pool,
            candidate_weights * uses[0],
            candidate_weights**2 * uses[1],
        )


def _tie_groups(scores: Floats) -> tuple[Ints, Floats]:
    order = np.argsort(scores)
    starts = np.append(True, np.diff(scores[order]) > TIE)
    group = np.empty(len(scores), dtype=np.intp)
    group[order] = np.cumsum(starts) - 1
    return group, scores[order][starts]


def _within(a: Floats, b: Floats, caliper: float) -> Bools:
    """Whether two propensities are within `caliper` on the log-odds scale."""
    if np.isinf(caliper):
        return np.ones(np.shape(a), dtype=bool)
    a, b = np.clip([a, b], 1e-15, 1 - 1e-15)
    return np.asarray(np.abs(np.log(a * (1 - b) / (b * (1 - a)))) <= caliper)


def nearest(seekers: Floats, candidates: Floats, caliper: float) -> Matches:
    """With replacement."""
    group, at = _tie_groups(candidates)
    above = np.searchsorted(at, seekers)
    low = np.maximum(above - 1, 0)
    high = np.minimum(above, len(at) - 1)
    lean = np.abs(seekers - at[low]) - np.abs(at[high] - seekers)
    first = np.where(lean > TIE, high, low)
    second = np.where(lean < -TIE, low, high)
    return Matches(group, first, second, _within(seekers, at[first], caliper))


def greedy(seekers: Floats, candidates: Floats, caliper: float) -> Matches:
    """Without replacement, from the highest score down."""
    group, at = _tie_groups(candidates)
    left = [0, *np.bincount(group).tolist(), 0]  # padded at both ends
    places = [-np.inf, *at.tolist(), np.inf]
    links = [list(range(len(places))), list(range(len(places)))]  # to the next unused group below, and above

    def unused(side: int, start: int) -> int:
        link = links[side]
        while link[start] != start:
            link[start] = link[link[start]]
            start = link[start]
        return start

    chosen = np.zeros(len(seekers), dtype=np.intp)
    below = np.searchsorted(at, seekers)
    for i in np.argsort(-seekers):
        low = unused(0, below[i])
        high = unused(1, below[i] + 1)
        best = low if seekers[i] - places[low] <= places[high] - seekers[i] else high
        if left[best] and _within(seekers[i], np.asarray(places[best]), caliper):
            chosen[i] = best
            left[best] = left[best] - 1
            if not left[best]:
                links[0][best], links[1][best] = best - 1, best + 1
    # Tied seekers are interchangeable: if only some found a match, each counts for that share.
    tie = _tie_groups(seekers)[0]
    counts = (group_sums((chosen > 0) * 1.0, tie) / np.bincount(tie))[tie]
    return Matches(group, np.maximum(chosen - 1, 0), np.maximum(chosen - 1, 0), chosen > 0, (tie, counts))
