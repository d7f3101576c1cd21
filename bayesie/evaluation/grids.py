"""A likelihood and a posterior on grids, from which they can be drawn and used again without the data."""

import math

import numpy as np
from scipy import interpolate

from bayesie.effect.arrays import Floats
from bayesie.effect.distribution import Distribution, tails
from bayesie.effect.likelihood import Likelihood
from bayesie.effect.stored import Numbers, Stored

LIKELIHOOD_STEPS = np.sinh(np.linspace(-4.5, 4.5, 161))  # in standard errors


POSTERIOR_POINTS = 81


class LikelihoodGrid(Stored):
    """The log likelihood, zero at its highest. The grid is dense at the estimate, and reaches 45 errors each way."""

    effects: Numbers
    log_likelihood: Numbers

    @classmethod
    def of(cls, likelihood: Likelihood) -> "LikelihoodGrid":
        shift, unseen_sd = likelihood.unseen
        effects = likelihood.centre + shift + math.hypot(likelihood.scale, unseen_sd) * LIKELIHOOD_STEPS
        logs = likelihood(effects)
        return cls(effects=effects, log_likelihood=np.round(logs - logs.max(), 6))

    def at(self, effects: Floats) -> Floats:
        """The likelihood itself, as a share of its highest."""
        return np.asarray(np.exp(np.interp(effects, self.effects, self.log_likelihood)))

    @property
    def area(self) -> float:
        return float(np.trapezoid(np.exp(self.log_likelihood), self.effects))

    @property
    def bulk(self) -> tuple[float, float]:
        """Three errors each way."""
        lower, upper = np.interp([-3, 3], LIKELIHOOD_STEPS, self.effects)
        return float(lower), float(upper)


class Tabulated(Stored):
    effects: Numbers
    density: Numbers
    cdf: Numbers

    @classmethod
    def of(cls, posterior: Distribution) -> "Tabulated":
        """Evenly across its bulk, and at its quantiles, which find any spike."""
        even = np.linspace(*posterior.interval(0.999), POSTERIOR_POINTS)
        effects = np.union1d(even, posterior.quantile(np.linspace(0.02, 0.98, 24)))
        effects = effects[np.diff(effects, prepend=-np.inf) > 1e-8 * np.abs(effects)]  # distinct once stored
        return cls(effects=effects, density=posterior.pdf(effects), cdf=np.round(posterior.cdf(effects), 6))

    def below(self, effects: Floats) -> Floats:
        """The CDF, smooth between the points."""
        curve = interpolate.PchipInterpolator(self.effects, self.cdf)
        return np.asarray(curve(np.clip(effects, self.effects[0], self.effects[-1])))

    def interval(self, level: float) -> tuple[float, float]:
        lower, upper = np.interp(tails(level), self.cdf, self.effects)
        return float(lower), float(upper)
