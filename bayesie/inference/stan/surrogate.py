"""Both stages of the linear surrogate index, sampled together in Stan."""

import numpy as np

from bayesie.effect.arrays import Floats
from bayesie.effect.evidence import Evidence
from bayesie.effect.priors import Flat, Prior
from bayesie.inference.datasets import Quantities
from bayesie.inference.posterior import Draws, Posterior
from bayesie.inference.stan.one_fit import run_under
from bayesie.inference.stan.sampler import Run, prior_data, sample
from bayesie.regression.two_stage import Stage


def _root(covariance: Floats) -> Floats:
    sds = np.sqrt(np.diag(covariance)) + 1e-300
    values, vectors = np.linalg.eigh(covariance / sds / sds[:, None])
    return np.asarray(sds[:, None] * vectors * np.sqrt(np.maximum(values, 0)))


def sample_two_stages(
    evidence: Evidence, stages: tuple[Stage, Stage], direct: Prior | None, prior: Prior, seed: int
) -> Posterior:
    (shifts, slopes) = stages
    unit = evidence.se
    mean, sd = (direct.mean(), direct.sd()) if direct else (0.0, 0.0)
    direct_data = prior_data(direct or Flat(), mean, sd)
    data = {
        "M": len(shifts.estimates),
        "shift_estimate": shifts.estimates,
        "shift_root": _root(shifts.covariance),
        "slope_estimate": slopes.estimates / unit,
        "slope_root": _root(slopes.covariance) / unit,
        "df": [shifts.df, slopes.df],
        "K_direct": direct_data["K"],
        "direct_prior": direct_data["prior"],
        "direct_mean": mean / unit,
        "direct_sd": sd / unit,
    }

    def fit(given: Prior) -> Run:
        watch = ["effect", "slope", "direct_z"]
        return sample("surrogate", data | prior_data(given, 0, unit), watch=watch, seed=seed).in_units(0, unit)

    run = run_under(prior, fit, evidence, ("surrogate", seed))
    effect = run.draws["effect"]
    variables = {"effect": effect, "direct_effect": unit * run.draws["direct"]}
    return Posterior(
        evidence=evidence,
        prior=prior,
        distribution=Draws(effect),
        engine="stan",
        model="two-stage surrogate",
        diagnostics=run.diagnostics,
        quantities=Quantities({**variables, "slope": ("surrogate", unit * run.draws["slope"])}, {}, run.stats),
    )
