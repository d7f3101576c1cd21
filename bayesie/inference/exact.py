"""The exact engine: prior times likelihood in one dimension, by adaptive Gauss-Legendre quadrature."""

import math
from collections.abc import Callable
from functools import cached_property, partial

import numpy as np
from numpy.polynomial import legendre
from numpy.polynomial.polynomial import polyint, polyval
from numpy.typing import ArrayLike

from bayesie.effect.arrays import Floats
from bayesie.effect.distribution import Distribution
from bayesie.effect.likelihood import Likelihood
from bayesie.effect.priors import Flat, Prior
from bayesie.errors import InputError

NODES, WEIGHTS = legendre.leggauss(10)
_TO_POLYNOMIAL = np.linalg.inv(np.vander(NODES, increasing=True)).T
_NEAR = np.array([0, 1, 2, 3, 4, 5, 6.5, 8, 12])
_FAR = np.concatenate([_NEAR, 20 * 2.5 ** np.arange(16)])
NEGLIGIBLE = 32  # log units below the heaviest panel
STEEP = 5  # log units across one panel


class Density(Distribution):
    """A density known up to a constant, as a polynomial on each of many panels.

    Panels that may hold mass are split until the log density is gentle across them, so the grid finds the
    posterior however narrow the prior is, or however far from the data.
    """

    def __init__(self, log_density: Callable[[Floats], Floats], breaks: Floats, tail_df: float = math.inf) -> None:
        self._log_density = log_density
        self._tail_df = tail_df
        left = breaks[:-1]
        width = np.diff(breaks)
        logs = log_density(left[:, None] + width[:, None] * (NODES + 1) / 2)
        for _ in range(60):
            top = logs.max(axis=1)
            rise = top - logs.min(axis=1)
            mass = top + np.log(width)
            split = (rise > STEEP) & (mass + np.minimum(rise, 1e300) / 4 > mass.max() - NEGLIGIBLE)
            split &= width > 1e-13 * np.abs(left)
            if not split.any():
                break
            new_left = (left[split, None] + width[split, None] * np.arange(4) / 4).ravel()
            new_width = np.repeat(width[split] / 4, 4)
            new_logs = log_density(new_left[:, None] + new_width[:, None] * (NODES + 1) / 2)
            left = np.append(left[~split], new_left)
            width = np.append(width[~split], new_width)
            logs = np.vstack([logs[~split], new_logs])
        mass = logs.max(axis=1) + np.log(width)
        order = np.argsort(left)
        order = order[mass[order] > mass.max() - 2 * NEGLIGIBLE]
        self._left = left[order]
        self._width = width[order]
        logs = logs[order]
        heights = np.exp(logs - logs.max()) * self._width[:, None] / 2
        total = float((heights @ WEIGHTS).sum())
        self.log_total = float(logs.max()) + math.log(total)
        self.points: Floats = (self._left[:, None] + self._width[:, None] * (NODES + 1) / 2).ravel()
        self.masses: Floats = (heights * WEIGHTS / total).ravel()
        self._polynomials = (heights / total @ _TO_POLYNOMIAL).T  # a column for each panel
        self._cumulative = np.append(0, np.cumsum(heights @ WEIGHTS / total))

    def nodes(self, breaks: ArrayLike = ()) -> tuple[Floats, Floats]:
        """Points and masses, with panels also split at `breaks`."""
        edges = np.append(self._left, self._left[-1] + self._width[-1])
        finer = Density(self._log_density, np.union1d(edges, np.clip(breaks, edges[0], edges[-1])))
        return finer.points, finer.masses

    def mean(self) -> float:
        return float(self.masses @ self.points)

    def sd(self) -> float:
        return math.sqrt(self.masses @ (self.points - self.mean()) ** 2) if self._tail_df > 2 else math.inf

    def _pdf(self, x: Floats) -> Floats:
        return np.exp(self._log_density(x) - self.log_total)

    @cached_property
    def _areas(self) -> Floats:
        """The integral of each polynomial from its panel's left end."""
        return np.asarray(polyint(self._polynomials, lbnd=-1))

    def _cdf(self, x: Floats) -> Floats:
        panel = np.maximum(np.searchsorted(self._left, x, side="right") - 1, 0)
        t = np.clip(2 * (x - self._left[panel]) / self._width[panel] - 1, -1, 1)
        return np.asarray(self._cumulative[panel] + polyval(t, self._areas[:, panel], tensor=False))

    def _quantile(self, p: Floats) -> Floats:
        panel = np.clip(np.searchsorted(self._cumulative, p) - 1, 0, len(self._left) - 1)
        polynomials = self._polynomials.take(panel, axis=1)
        areas = self._areas.take(panel, axis=1)
        wanted = p - self._cumulative[panel]
        t = np.clip(2 * wanted / np.maximum(np.diff(self._cumulative)[panel], 1e-300) - 1, -0.9, 0.9)
        for _ in range(12):  # Newton's method, safe because the density is gentle across a panel
            slope = np.maximum(polyval(t, polynomials, tensor=False), 1e-300)
            step = np.clip((polyval(t, areas, tensor=False) - wanted) / slope, -0.5, 0.5)
            t = np.clip(t - step, -1, 1)
            if np.abs(step).max() < 1e-6:
                break
        x = self._left[panel] + self._width[panel] * (t + 1) / 2
        return np.where(p == 0, -np.inf, np.where(p == 1, np.inf, x))


def multiply(likelihood: Likelihood, prior: Prior) -> Density:
    """The posterior from a prior in the outcome's own units."""
    breaks = likelihood.centre + likelihood.scale * np.append(-_FAR, _FAR)
    if isinstance(prior, Flat):
        if not likelihood.tail_df:
            raise InputError(
                "This evidence cannot rule out effects of any size, so under a flat prior it has no posterior. "
                "Use a proper prior, such as an elicited one or bi.Normal(mean, sd)."
            )
        return Density(likelihood, np.unique(np.clip(breaks, *likelihood.support)), likelihood.tail_df)
    marks = np.union1d(breaks, _marks(prior))
    return Density(partial(_log_product, likelihood, prior), marks)


def _log_product(likelihood: Likelihood, prior: Prior, effect: Floats) -> Floats:
    return np.asarray(likelihood(effect) + prior.logpdf(effect))


def tabulate(prior: Prior) -> Density:
    """A prior on the same kind of grid as a posterior, for expectations before the data."""
    return Density(prior.logpdf, _marks(prior))


def _marks(prior: Prior) -> Floats:
    """Panel ends around each component, rounded so that overlapping components share them."""
    _, loc, scale, shape = prior.parts
    sides = np.stack([scale, scale / np.sqrt(1 + shape**2)], axis=1)[..., None]
    grain = 2 ** np.floor(np.log2(sides))
    return np.unique(np.round((loc[:, None, None] + sides * np.append(-_NEAR, _NEAR)) / grain) * grain)
