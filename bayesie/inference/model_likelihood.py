"""An outcome model's likelihood for the effect, so that many priors can be tried without sampling again."""

from dataclasses import replace

from bayesie.effect.evidence import Evidence
from bayesie.effect.priors import Flat
from bayesie.inference.fitted_likelihood import FittedLikelihood
from bayesie.inference.posterior import Posterior
from bayesie.inference.stan.model_fit import ModelPosterior
from bayesie.inference.update import update


def with_model_likelihood(evidence: Evidence, flat: Posterior | None = None) -> Evidence:
    """Evidence whose `likelihood` is that of its outcome model. `flat` is its flat-prior posterior, if known."""
    if evidence.model == "gaussian":
        return evidence
    flat = flat or update(evidence, Flat())
    if isinstance(flat, ModelPosterior) and flat.overruled:
        return replace(evidence, model="gaussian")
    return replace(evidence, model="gaussian", given_likelihood=FittedLikelihood.of(flat))
