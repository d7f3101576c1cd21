"""One fit for all priors. A prior is about the effect alone, so it only reweights the draws under a flat one."""

from collections.abc import Callable, Hashable
from weakref import WeakKeyDictionary

import numpy as np

from bayesie.effect.arrays import Floats
from bayesie.effect.evidence import Evidence
from bayesie.effect.priors import Flat, Prior
from bayesie.inference.exact import multiply
from bayesie.inference.fitted_likelihood import FittedLikelihood
from bayesie.inference.posterior import Draws
from bayesie.inference.stan.sampler import Run

EDGE = 0.002  # of the flat draws at each end, beyond which they are too few to rely on
MOST_BEYOND = 0.02  # of a posterior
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
    if _lies_among(flat.draws["effect"], prior) and (run := _reweighted(flat, prior)).diagnostics.converged:
        return run
    return fit(prior)


def _lies_among(effects: Floats, prior: Prior) -> bool:
    """Weights cannot show a peak where there are no draws. A smooth curve through the draws can."""
    posterior = multiply(FittedLikelihood.of(Draws(effects)), prior)
    lowest, highest = posterior.cdf(np.quantile(effects, [EDGE, 1 - EDGE]))
    return bool(lowest + 1 - highest < MOST_BEYOND)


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
        flat.sample_stats.copy(data={name: taken(stat.values) for name, stat in flat.sample_stats.items()}),
    )
