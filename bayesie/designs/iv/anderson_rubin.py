"""The likelihood that survives a weak instrument."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import optimize, special

from bayesie.effect.arrays import Floats
from bayesie.effect.likelihood import Likelihood


@dataclass(frozen=True, eq=False)
class AndersonRubin(Likelihood):
    """The profile likelihood: how well outcome − effect × treatment is unrelated to the instruments.

    It levels off instead of vanishing, by as much as the first stage could be zero.
    """

    centre: float
    scale: float
    reduced: Floats  # the instruments' coefficients for the outcome, and for the treatment
    first: Floats
    covariance: Floats  # of those two, stacked
    df: float

    def statistic(self, effect: Floats) -> Floats:
        k = len(self.first)
        b = np.asarray(effect)[..., None, None]
        v = self.covariance
        variance = v[:k, :k] - b * (v[:k, k:] + v[k:, :k]) + b**2 * v[k:, k:]
        gap = self.reduced[:, None] - b * self.first[:, None]
        return np.asarray((gap * (np.linalg.pinv(variance, hermitian=True) @ gap)).sum(axis=(-1, -2)))

    def __call__(self, effect: Floats) -> Floats:
        return -(self.df + 1) / 2 * np.log1p(self.statistic(effect) / self.df)

    @cached_property
    def grid(self) -> Floats:
        return np.asarray(self.centre + self.scale * np.sinh(np.linspace(-15, 15, 1501)))

    def confidence_set(self, level: float = 0.95, above: float = 0.0) -> list[tuple[float, float]]:
        """The intervals of effects that the test does not reject. They may be unbounded, or none."""
        critical_value = above + len(self.first) * special.fdtri(len(self.first), self.df, level)
        inside = self.statistic(self.grid) <= critical_value
        ends = [
            optimize.brentq(
                lambda b: self.statistic(b) - critical_value, *self.grid[i : i + 2], xtol=1e-10 * self.scale
            )
            for i in np.flatnonzero(np.diff(inside))
        ]
        if inside[0]:
            ends.insert(0, -math.inf)
        if inside[-1]:
            ends.append(math.inf)
        return list(zip(ends[::2], ends[1::2], strict=True))

    def hull(self, level: float) -> tuple[float, float]:
        """The smallest interval around the set. An empty set is measured from the best fit instead."""
        pieces = self.confidence_set(level) or self.confidence_set(level, float(self.statistic(self.grid).min()))
        return pieces[0][0], pieces[-1][1]

    @cached_property
    def support(self) -> tuple[float, float]:
        return self.hull(0.999)

    @property
    def tail_df(self) -> float:
        return math.inf if np.isfinite(self.support).all() else 0.0

    @property
    def regular(self) -> bool:
        return False
