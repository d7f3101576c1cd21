"""An outcome model's likelihood for the effect, so that many priors can be tried without sampling again."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import optimize, special

from bayesie.effect.arrays import Floats
from bayesie.effect.evidence import Evidence
from bayesie.effect.likelihood import Likelihood
from bayesie.effect.priors import Flat
from bayesie.inference.posterior import Posterior
from bayesie.inference.stan.model_fit import ModelPosterior
from bayesie.inference.update import update


@dataclass(frozen=True)
class FittedLikelihood(Likelihood):
    """A sinh-arcsinh curve (Jones and Pewsey 2009) through a flat-prior posterior's quantiles."""

    centre: float
    scale: float
    skew: float
    lightness: float

    @classmethod
    def of(cls, flat: Posterior) -> "FittedLikelihood":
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


def with_model_likelihood(evidence: Evidence, flat: Posterior | None = None) -> Evidence:
    """Evidence whose `likelihood` is that of its outcome model. `flat` is its flat-prior posterior, if known."""
    if evidence.model == "gaussian":
        return evidence
    flat = flat or update(evidence, Flat())
    if isinstance(flat, ModelPosterior) and flat.overruled:
        return replace(evidence, model="gaussian")
    return replace(evidence, model="gaussian", given_likelihood=FittedLikelihood.of(flat))
