"""What is gained by treating people in order of priority. Targeting and policy evaluation share it."""

from typing import NamedTuple

import numpy as np

from bayesie.effect.arrays import Floats
from bayesie.regression.least_squares import group_sums

SHARES = np.linspace(0, 1, 51)


class Gains(NamedTuple):
    """`gains` is the total effect, per head of everyone, of treating each leading share."""

    shares: Floats
    gains: Floats

    def at(self, share: Floats | float) -> Floats:
        return np.asarray(np.interp(share, self.shares, self.gains))

    def toc(self, share: Floats | float) -> Floats:
        """The average effect in the leading share, less that in everyone (Yadlowsky et al. 2021)."""
        return np.asarray(self.at(share) / share - self.gains[-1])

    def areas(self) -> tuple[float, float]:
        """AUTOC and Qini: the mean of the TOC, and of the TOC times the share."""
        steps = np.diff(self.shares)
        shares = self.shares[1:]
        toc = self.gains[1:] / shares - self.gains[-1]
        return float(steps @ toc), float(steps @ (shares * toc))


class Ranking:
    """Rows from the highest priority down. Tied rows share their mean effect, so their order cannot matter."""

    def __init__(self, priority: Floats) -> None:
        self.order = np.argsort(-priority, kind="stable")
        self.tie = np.cumsum(np.append(0, np.diff(priority[self.order]) != 0))

    def gains(self, effects: Floats, weights: Floats) -> Gains:
        w = weights[self.order] / weights.sum()
        means = group_sums(w * effects[self.order], self.tie) / np.maximum(group_sums(w, self.tie), 1e-300)
        present = w > 0
        return Gains(np.append(0, np.cumsum(w[present])), np.append(0, np.cumsum((w * means[self.tie])[present])))

    def reached(self, weights: Floats, share: float) -> Floats:
        """Each row's chance of being among the leading share, with ties settled by lottery."""
        sizes = group_sums(weights[self.order], self.tie) / weights.sum()
        chances = np.clip((share - (np.cumsum(sizes) - sizes)) / np.maximum(sizes, 1e-300), 0, 1)
        return np.asarray(chances[self.tie][np.argsort(self.order)])
