"""How much noisier a few treated clusters are than the never treated, among whom placebos are run."""

from typing import NamedTuple

import numpy as np

from bayesie.data.panel import Panel
from bayesie.effect.arrays import Bools, Floats
from bayesie.regression.least_squares import group_sums
from bayesie.regression.variance import effective_number


class Noisier(NamedTuple):
    """A ratio of variances, and the degrees of freedom with which it is known."""

    ratio: float = 1.0
    df: float = 1.0


class Paths(NamedTuple):
    """Each cluster's mean in each period, less that of the never treated. It is NaN where none of it was seen."""

    gaps: Floats
    start: Floats
    weight: Floats
    never: Bools

    @classmethod
    def of(cls, panel: Panel) -> "Paths":
        periods = panel.y.shape[1]
        seen = group_sums(~np.isnan(panel.y) * panel.weight[:, None], panel.cluster)
        totals = group_sums(np.nan_to_num(panel.y) * panel.weight[:, None], panel.cluster)
        means = totals / np.where(seen > 0, seen, np.nan)
        start = np.full(len(means), float(periods))
        np.minimum.at(start, panel.cluster, panel.start)
        never = start == periods
        typical = np.ma.masked_invalid(means[never]).mean(axis=0).filled(np.nan)
        return cls(means - typical, start, group_sums(panel.weight, panel.cluster), never)


def before_adoption(paths: Paths) -> Noisier:
    """From how far each treated cluster wanders before it is treated."""
    ratios = []
    shares = []
    dfs = []
    for cluster in np.flatnonzero(~paths.never):
        earlier = paths.gaps[:, : int(paths.start[cluster])]
        earlier = earlier[:, ~np.isnan(earlier[cluster])]
        others = earlier[paths.never & ~np.isnan(earlier).any(axis=1)]
        if earlier.shape[1] > 1 and len(others) > 1 and (typical := others.var(axis=1).mean()):
            ratios.append(earlier[cluster].var() / typical)
            shares.append(paths.weight[cluster] ** 2)
            dfs.append(earlier.shape[1] - 1)
    if not ratios:
        return Noisier()
    return Noisier(float(np.average(ratios, weights=shares)), effective_number(np.array(shares)) * float(np.mean(dfs)))


def among_the_treated(paths: Paths, timing: Floats) -> Noisier:
    """From how far the estimates of clusters treated together differ. `timing` has each one's weight on each period."""
    squares = 0.0
    df = 0
    treated = timing.any(axis=1)
    for start in np.unique(paths.start[treated]):
        together = treated & (paths.start == start)
        contrast = timing[together].sum(axis=0)
        changes = paths.gaps[:, contrast != 0] @ contrast[contrast != 0]
        treated_changes, others = (changes[rows & ~np.isnan(changes)] for rows in (together, paths.never))
        if len(treated_changes) > 1 and len(others) > 1 and others.var():
            squares += len(treated_changes) * treated_changes.var() / others.var(ddof=1)
            df += len(treated_changes) - 1
    return Noisier(squares / df, df) if df else Noisier()
