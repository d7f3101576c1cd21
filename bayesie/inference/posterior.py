"""Beliefs about an effect after the data."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bayesie.effect.arrays import Floats
from bayesie.effect.checks import Check
from bayesie.effect.distribution import Distribution
from bayesie.effect.evidence import Evidence
from bayesie.effect.messages import say
from bayesie.effect.priors import Flat, Prior
from bayesie.effect.stored import Stored
from bayesie.effect.wording import number, span
from bayesie.inference.datasets import Quantities, dataset, in_groups, observed_data
from bayesie.inference.exact import Density

FEWEST_DRAWS = 400  # effective ones
EXACT_DRAWS = (4, 1000)  # chains, and draws in each
NOTHING_DRAWN = Quantities({}, {}, {})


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
        return self.rhat < 1.01 and min(self.ess_bulk, self.ess_tail) >= FEWEST_DRAWS and self.divergences == 0

    def __str__(self) -> str:
        return say(
            "R-hat {rhat:.3f}, effective draws {ess_bulk:,.0f} (bulk) and {ess_tail:,.0f} (tail), "
            "{divergences} divergences",
            **self.model_dump(include={"rhat", "ess_bulk", "ess_tail", "divergences"}),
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
    quantities: Quantities = NOTHING_DRAWN
    checks: tuple[Check, ...] = ()

    @cached_property
    def samples(self) -> Any:
        variables, labels, _ = self.quantities
        return dataset(variables, **labels) if variables else None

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

    def to_arviz(self, seed: int = 1, *, groups: bool = False) -> Any:
        """Draws as an `xarray.Dataset`, which every ArviZ opens. The exact engine gives independent draws, by `seed`.

        With `groups`, it is ArviZ's own container, with the prior and the observed data too. A flat prior has no draws.
        """
        rng = np.random.default_rng(seed)
        if self.samples is None:
            posterior = dataset({"effect": self.quantile(rng.random(EXACT_DRAWS))})
        else:
            posterior = self.samples.copy(deep=True)
        if not groups:
            return posterior
        contents = {"posterior": posterior, "observed_data": observed_data(self.evidence)}
        if not isinstance(self.prior, Flat):
            contents["prior"] = dataset({"effect": self.prior.draw(math.prod(EXACT_DRAWS), rng).reshape(EXACT_DRAWS)})
        if self.quantities.stats:
            contents["sample_stats"] = dataset(self.quantities.stats)
        return in_groups(contents)

    def __repr__(self) -> str:
        lower, upper = self.interval()
        spread = (upper - lower) / 40
        lines = [
            f"Posterior effect on {self.evidence.outcome}: mean {number(self.mean(), spread)} "
            f"(SD {number(self.sd())}), 95% interval {span((lower, upper), spread)}",
            f"{self.prior!r}; {self.model} model, {self.engine} engine",
            *([str(self.diagnostics)] if self.diagnostics else []),
            *(f"  {check!r}" for check in self.checks),
        ]
        return "\n".join(lines)
