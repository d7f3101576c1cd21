"""Beliefs about an effect after the data."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bayesie.effect.arrays import Floats
from bayesie.effect.distribution import Distribution
from bayesie.effect.evidence import Evidence
from bayesie.effect.exhibits import Check, Stored
from bayesie.effect.priors import Prior
from bayesie.effect.wording import number, span
from bayesie.inference.exact import Density


class Diagnostics(Stored):
    """The worst R-hat and effective sample size over a fit's parameters, and the effect's Monte Carlo error."""

    rhat: float
    ess_bulk: float
    ess_tail: float
    divergences: int
    mcse: float
    attempts: int = 1

    @property
    def converged(self) -> bool:
        return self.rhat < 1.01 and min(self.ess_bulk, self.ess_tail) >= 400 and self.divergences == 0

    def __str__(self) -> str:
        return (
            f"R-hat {self.rhat:.3f}, effective draws {self.ess_bulk:,.0f} (bulk) and {self.ess_tail:,.0f} "
            f"(tail), {self.divergences} divergences"
        )


class Draws(Distribution):
    """A distribution known through equally likely draws."""

    def __init__(self, draws: Floats) -> None:
        self.points: Floats = np.sort(draws, axis=None)

    def nodes(self, breaks: ArrayLike = ()) -> tuple[Floats, Floats]:
        return self.points, np.full(len(self.points), 1 / len(self.points))

    def mean(self) -> float:
        return float(self.points.mean())

    def sd(self) -> float:
        return float(self.points.std(ddof=1))

    def _pdf(self, x: Floats) -> Floats:
        """A kernel density, for drawing only."""
        width = 0.9 * min(self.sd(), np.ptp(self.quantile(np.array([0.25, 0.75]))) / 1.34) * len(self.points) ** -0.2
        centres = self.points[:: max(1, len(self.points) // 2000)]
        return np.asarray(
            np.exp(-(((x[:, None] - centres) / width) ** 2) / 2).mean(axis=1) / width / math.sqrt(2 * math.pi)
        )

    def _cdf(self, x: Floats) -> Floats:
        return np.searchsorted(self.points, x, side="right") / len(self.points)

    def _quantile(self, p: Floats) -> Floats:
        return np.asarray(np.quantile(self.points, p))


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Posterior(Distribution):
    """The effect's distribution after the data, in the outcome's own units, as is `prior`.

    After a Stan fit, `samples` is an `xarray.Dataset` of every quantity by chain and draw.
    """

    evidence: Evidence
    prior: Prior
    distribution: Density | Draws
    engine: str = "exact"
    model: str = "gaussian"
    diagnostics: Diagnostics | None = None
    samples: Any = None
    sample_stats: Any = None
    checks: tuple[Check, ...] = ()
    details: Mapping[str, Any] = field(default_factory=dict)

    def mean(self) -> float:
        return self.distribution.mean()

    def sd(self) -> float:
        return self.distribution.sd()

    def _pdf(self, x: Floats) -> Floats:
        return self.distribution.pdf(x)

    def _cdf(self, x: Floats) -> Floats:
        return self.distribution.cdf(x)

    def _quantile(self, p: Floats) -> Floats:
        return self.distribution.quantile(p)

    def _amount(self, text: str) -> float:
        return self.evidence.outcome.amount(text)

    @property
    def mcse(self) -> float:
        """The Monte Carlo error of `mean()`: zero for the exact engine."""
        return self.diagnostics.mcse if self.diagnostics else 0.0

    def nodes(self, breaks: ArrayLike = ()) -> tuple[Floats, Floats]:
        """Points and masses for expectations of functions that may bend or jump at `breaks`."""
        return self.distribution.nodes(breaks)

    def to_arviz(self, seed: int = 1) -> Any:
        """Draws as an `xarray.Dataset`, which every ArviZ opens. The exact engine gives independent draws."""
        import xarray

        if self.samples is not None:
            return self.samples.copy(deep=True)
        draws = self.quantile(np.random.default_rng(seed).random((4, 1000)))
        return xarray.Dataset({"effect": (("chain", "draw"), draws)}, {"chain": range(4), "draw": range(1000)})

    def __repr__(self) -> str:
        lower, upper = self.interval()
        spread = (upper - lower) / 40
        lines = [
            f"Posterior effect on {self.evidence.outcome}: mean {number(self.mean(), spread)} "
            f"(SD {number(self.sd())}), 95% interval {span((lower, upper), spread)}",
            f"{self.prior!r}; {self.model} model, {self.engine} engine",
            *([str(self.diagnostics)] if self.diagnostics else []),
            *(f"  [{check.status}] {check.name}: {check.message}" for check in self.checks),
        ]
        return "\n".join(lines)
