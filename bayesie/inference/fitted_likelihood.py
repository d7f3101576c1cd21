"""A smooth likelihood for the effect, from draws under a flat prior."""

from dataclasses import dataclass

import numpy as np
from scipy import optimize, special

from bayesie.effect.arrays import Floats
from bayesie.effect.distribution import Distribution
from bayesie.effect.likelihood import Likelihood


@dataclass(frozen=True)
class FittedLikelihood(Likelihood):
    """A sinh-arcsinh curve (Jones and Pewsey 2009) through a flat-prior posterior's quantiles."""

    centre: float
    scale: float
    skew: float
    lightness: float

    @classmethod
    def of(cls, flat: Distribution) -> "FittedLikelihood":
        z = np.linspace(-2.5, 2.5, 41)
        target = (flat.quantile(special.ndtr(z)) - flat.mean()) / flat.sd()
        best = optimize.least_squares(
            lambda v: v[0] + v[1] * np.sinh((np.arcsinh(z) + v[2]) / v[3]) - target,
            [0, 0.9, 0, 0.9],
            bounds=([-3, 0.01, -2, 0.3], [3, 3, 2, 1]),
        ).x
        return cls(flat.mean() + flat.sd() * best[0], flat.sd() * best[1], best[2], best[3])

    def __call__(self, effect: Floats) -> Floats:
        x = (effect - self.centre) / self.scale
        z = np.sinh(self.lightness * np.arcsinh(x) - self.skew)
        return np.asarray((np.log1p(z**2) - np.log1p(x**2) - z**2) / 2)

    @property
    def regular(self) -> bool:
        return False
