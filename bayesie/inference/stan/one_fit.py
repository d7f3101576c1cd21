"""One fit for all priors. A prior is about the effect alone, so it only reweights the draws under a flat one."""

from collections.abc import Callable, Hashable
from weakref import WeakKeyDictionary

import numpy as np

from bayesie.effect.arrays import Floats
from bayesie.effect.evidence import Evidence
from bayesie.effect.likelihood import Likelihood
from bayesie.effect.priors import Flat, Prior
from bayesie.inference.exact import multiply
from bayesie.inference.fitted_likelihood import FittedLikelihood
from bayesie.inference.posterior import FEWEST_DRAWS, Draws
from bayesie.inference.stan.sampler import Run

CHANCES = np.linspace(0.025, 0.975, 39)  # which the draws must support
_FLAT_RUNS: WeakKeyDictionary[Evidence, dict[Hashable, Run]] = WeakKeyDictionary()


def run_under(prior: Prior, fit: Callable[[Prior], Run], evidence: Evidence, model: Hashable) -> Run:
    """`fit` samples under a prior. It does so again only where the flat draws cannot support the answer.

    `model` tells this fit of the evidence from any other, by its seed too.
    """
    runs = _FLAT_RUNS.setdefault(evidence, {})
    if model not in runs:
        runs[model] = fit(Flat())
    flat = runs[model]
    if isinstance(prior, Flat):
        return flat
    effects = flat.draws["effect"]
    size = min(effects.var() / flat.diagnostics.mcse**2, effects.size)
    curves = (FittedLikelihood.of(Draws(effects)), evidence.likelihood)
    is_supported = all(size * _worth_of_a_draw(curve, prior) >= FEWEST_DRAWS for curve in curves)
    if is_supported and (run := _reweighted(flat, prior)).diagnostics.converged:
        return run
    return fit(prior)


def _worth_of_a_draw(likelihood: Likelihood, prior: Prior) -> float:
    """How many direct draws each reweighted one is worth, for the chance that it serves worst (Owen 2013, chapter 9).

    The weights themselves cannot show a far peak, or a spike, in which no draw fell. A smooth likelihood can.
    """
    posterior = multiply(likelihood, prior)
    log_mean_prior = posterior.log_total - multiply(likelihood, Flat()).log_total
    weights = np.exp(np.minimum(prior.logpdf(posterior.points) - log_mean_prior, 100))
    squares = np.cumsum(posterior.masses * weights)
    below = np.interp(CHANCES, np.cumsum(posterior.masses), squares)
    variances = (1 - CHANCES) ** 2 * below + CHANCES**2 * (squares[-1] - below)
    return float(np.min(CHANCES * (1 - CHANCES) / variances))


def _reweighted(flat: Run, prior: Prior) -> Run:
    """Systematic resampling along the effect, which adds almost no noise. Draws keep their order in the chains."""
    effects = flat.draws["effect"].ravel()
    logs = prior.logpdf(effects)
    weights = np.exp(logs - logs.max())
    weights /= weights.sum()
    order = np.argsort(effects)
    evenly = (np.arange(len(effects)) + 0.5) / len(effects)
    chosen = np.sort(order[np.searchsorted(np.cumsum(weights[order]), evenly)]).reshape(flat.draws["effect"].shape)

    def taken(draws: Floats) -> Floats:
        return np.asarray(draws.reshape(len(effects), *draws.shape[2:])[chosen])

    before = flat.diagnostics
    effective = 1 / (weights @ weights) / len(effects)
    error = np.linalg.norm(weights * (effects - weights @ effects))  # were the draws independent
    dependence = before.mcse * np.sqrt(len(effects)) / effects.std()
    sizes = {name: effective * min(getattr(before, name), len(effects)) for name in ("ess_bulk", "ess_tail")}
    return Run(
        {name: taken(draws) for name, draws in flat.draws.items()},
        before.model_copy(update={**sizes, "mcse": float(error * max(dependence, 1))}),
        {name: taken(stat) for name, stat in flat.stats.items()},
    )
