"""The hierarchical-strata model, collapsed to a likelihood for one coefficient.

    y = intercept + x'b + (stratum means of x)'g + stratum effect + noise
    noise ~ Normal(0, sigma² / weight),  stratum effect ~ Normal(0, (ratio * sigma)²)

The stratum means (Mundlak 1978) include each stratum's treated share, so b is estimated within strata, as
least squares does. Priors are flat on the nuisance coefficients and on log sigma, and half-Cauchy on
`ratio`, with the scale that makes the strata's SD as large as the outcome's. All but `ratio` integrate out
in closed form, which leaves a mixture of Student t curves over a grid of ratios.
"""

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from scipy.interpolate import CubicSpline

from bayesie.effect.arrays import Floats, Ints, log_sum_exp
from bayesie.effect.likelihood import Likelihood, Student
from bayesie.regression.least_squares import Fit, independent_columns


@dataclass(frozen=True)
class Between:
    """Stratum means, in units of the residual SD, with the outcome as the last column.

    Strata of one size share a variance, so `rows` compresses them to a triangle with the same cross-products.
    """

    means: Floats
    size_of: Ints  # each stratum's place in `sizes`
    sizes: Floats
    counts: Ints
    rows: Floats
    row_size: Ints

    @classmethod
    def of(cls, fit: Fit, unit: float) -> "Between":
        x = fit.x_means[:, fit.kept]
        centred = x - x.mean(axis=0)
        kept = independent_columns(centred, 1e-9 * np.linalg.norm(x, axis=0) + 1e-12)[: len(x) - 1]
        basis = np.linalg.qr(np.column_stack([np.ones(len(x)), centred[:, kept]]))[0]
        y = (fit.y_means - fit.y_means.mean()) / unit
        means = np.column_stack([basis, y - basis @ (basis.T @ y)])
        sizes, size_of, counts = np.unique(fit.totals, return_inverse=True, return_counts=True)
        many = np.flatnonzero(counts > means.shape[1])
        few = ~np.isin(size_of, many)
        rows: list[Any] = [means[few], *(np.linalg.qr(means[size_of == k], mode="r") for k in many)]
        row_size = np.concatenate([size_of[few], np.repeat(many, means.shape[1])])
        return cls(means, size_of, sizes, counts, np.vstack(rows), row_size)

    def terms(self, log_ratios: Floats) -> tuple[Floats, Floats]:
        """For each ratio, the log of the determinants in the marginal likelihood, and the sum of squares."""
        variances = 1 / self.sizes + np.exp(2 * log_ratios)[:, None]
        if len(log_ratios) > 1 and len(log_ratios) * self.rows.size > 4_000_000:
            halves = [self.terms(half) for half in np.array_split(log_ratios, 2)]
            return np.concatenate([h[0] for h in halves]), np.concatenate([h[1] for h in halves])
        gram = (self.rows.T / variances[:, None, self.row_size]) @ self.rows
        xx = gram[:, :-1, :-1]
        xy = gram[:, :-1, -1:]
        yy = gram[:, -1, -1]
        squares = np.maximum(yy - (xy * np.linalg.solve(xx, xy)).sum(axis=(1, 2)), 0)
        return -(np.log(variances) @ self.counts + np.linalg.slogdet(xx)[1]) / 2, squares


class StrataModel(Likelihood):
    """The likelihood of the last coefficient, stretched about its centre by `stretch`.

    With z = (effect - centre) / scale, it is the integral over the ratio of
    determinants * prior * (within_df + between squares + z²)^(-(df + 1) / 2).
    """

    def __init__(self, fit: Fit, stretch: float, outcome_sd: float) -> None:
        column = fit.kept[-1]
        self.unit = math.sqrt(fit.rss / fit.df)
        self.centre = float(fit.coefficients[column])
        self.scale = stretch * self.unit * float(np.linalg.norm(fit.direction(column)))
        self.stretch = stretch
        self.within_df = fit.df
        self.ratio_scale = max(outcome_sd / self.unit, 1.0)
        self.between = Between.of(fit, self.unit)
        self.df: float = fit.df + len(fit.totals) - (self.between.means.shape[1] - 1)

    @property
    def tail_df(self) -> float:
        return self.df

    def _on_grid(self, log_ratios: Floats) -> tuple[Floats, Floats]:
        determinants, squares = self.between.terms(log_ratios)
        prior = log_ratios - np.log1p(np.exp(2 * log_ratios) / self.ratio_scale**2)
        return determinants + prior, self.within_df + squares

    @cached_property
    def grid(self) -> tuple[Floats, Floats, Floats]:
        """Log ratios, dense around their posterior mode, with log weights and sums of squares."""
        mode = math.log(self.ratio_scale) - 3
        for reach in (14, 1, 0.07, 0.005):
            trial = mode + np.linspace(-reach, reach, 29)
            weights, squares = self._on_grid(trial)
            mode = float(trial[np.argmax(weights - self.df / 2 * np.log(squares))])
        width = 1 / math.sqrt(2 * self.between.counts.sum())  # no posterior of a log SD is narrower
        steps = np.linspace(-1, 1, 121) * math.asinh(20 / width)
        log_ratios = mode + width * np.sinh(steps)
        weights, squares = self._on_grid(log_ratios)
        return log_ratios, weights + np.log(np.cosh(steps)), squares

    @cached_property
    def _correction(self) -> tuple[float, Any]:
        """The likelihood as one Student t times a smooth factor, tabulated once for any number of priors."""
        _, weights, squares = self.grid
        typical = float(squares[np.argmax(weights - self.df / 2 * np.log(squares))])
        knots = np.linspace(0, 20, 401)
        z2 = np.sinh(knots)[:, None] ** 2
        factor = log_sum_exp(weights - (self.df + 1) / 2 * np.log((squares + z2) / (typical + z2)))
        return typical, CubicSpline(knots, factor - factor[0], bc_type="clamped")

    def __call__(self, effect: Floats) -> Floats:
        typical, factor = self._correction
        z = np.abs(effect - self.centre) / self.scale
        return np.asarray(factor(np.minimum(np.arcsinh(z), 20)) - (self.df + 1) / 2 * np.log1p(z**2 / typical))


@dataclass(frozen=True)
class FewUnits(Student):
    """The t likelihood of a trial with few degrees of freedom. `strata` gives what else a Stan fit reports."""

    strata: StrataModel | None = field(default=None, compare=False)
