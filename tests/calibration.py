"""Simulation-based calibration (Talts et al. 2018): draw a truth from the prior, simulate, refit, and rank it."""

from dataclasses import replace

import numpy as np
from scipy.special import expit
from simulated import trial

import bayesie as bi
from bayesie.designs.shared.subgroups import subgroup_estimates
from bayesie.inference.stan import sampler
from bayesie.inference.stan.model_fit import run_model
from bayesie.inference.stan.outcome_models import MODELS
from bayesie.inference.subgroups import BETWEEN_SCALE, stan_data

PRIORS = {
    "gaussian": bi.SkewNormal(0, 0.4, 3),
    "logistic": bi.SkewNormal(0, 0.15, 3),
    "count": bi.Mixture([1, 1], [bi.Normal(0, 0.2), bi.Normal(1, 0.4)]),
    "two_part": bi.SkewNormal(0, 1, 3),
    "subgroups": bi.SkewNormal(0, 0.4, 3),
}


def outcomes(n=120, strata=6, seed=0):
    """One simulated trial with an outcome for each model."""
    data, rng = trial(n, strata, seed), np.random.default_rng([seed, 1])
    eta = 0.4 * rng.normal(size=strata)[data.s] + 0.3 * data.x + 0.3 * data.d
    return data.assign(
        gaussian=data.y,
        subgroups=data.y,
        logistic=rng.random(n) < expit(eta),
        count=rng.poisson(rng.gamma(2, np.exp(eta))),
        two_part=(rng.random(n) < expit(eta)) * rng.lognormal(eta + 0.5),
    )


def ranks(name, trials):
    """The share of the posterior below the truth, in each trial that gave a result. Uniform if all is right."""
    data, prior, rng, found = outcomes(), PRIORS[name], np.random.default_rng(5), []
    clusters = {"cluster": "c"} if name in MODELS else {}
    evidence = bi.itt(data.assign(c=data.index % 24), name, "d", strata="s", covariates="x", **clusters)
    if name in MODELS:
        model = MODELS[name](evidence.trial.sample)
        truths = run_model(model, evidence, prior, 1, prior_only=True).thinned(trials)
    for i in range(trials):
        try:
            if name in MODELS:
                truth, draws = truths[i]["effect"], _outcome_model(model, evidence, prior, truths[i], rng, i)
            else:
                truth = prior.draw(1, rng)[0]
                draws = (_gaussian if name == "gaussian" else _subgroups)(data, evidence, prior, truth, rng, i)
        except (bi.ConvergenceError, bi.InputError):
            continue
        found.append(np.mean(draws < truth))
    return np.array(found)


def _outcome_model(model, evidence, prior, truth, rng, seed):
    """The nuisance priors stay centred on the first trial, so that they are the priors that the truth came from."""
    y, sample = np.zeros(evidence.n), model.sample
    y[model.rows] = model.generate(truth, rng)
    again = bi.itt(sample.rows.data.assign(y=y), "y", "d", strata="s", covariates="x", cluster="c")
    type(model)(again.trial.sample)  # refuses what it would refuse a user
    return run_model(model, again, prior, seed, y=y[model.rows]).draws["effect"]


def _gaussian(data, evidence, prior, truth, rng, seed):
    """The nuisance priors are flat, so the nuisance parameters are held fixed."""
    y = rng.normal(size=6)[data.s] + data.x / 2 + truth * data.d + rng.normal(size=len(data))
    again = bi.itt(data.assign(y=y), "y", "d", strata="s", covariates="x")
    return bi.update(again, prior, engine="stan", seed=seed).samples.effect.values


def _subgroups(data, evidence, prior, truth, rng, seed):
    found = subgroup_estimates(evidence, "s")
    spread = BETWEEN_SCALE * abs(rng.standard_t(3)) * rng.normal(size=6)
    variances = (found.loading * found.squares / rng.chisquare(found.df)).sum(axis=0)
    estimates = rng.normal(truth + spread - found.shares @ spread, np.sqrt(variances))
    given = stan_data(
        replace(
            found,
            estimates=estimates,
            overall=found.shares @ estimates,
            overall_se=np.sqrt(found.shares**2 @ variances),
        ),
        1,
        False,
    )[0] | sampler.prior_data(prior, 0, 1)
    return sampler.sample("subgroups", given, watch=["effect", "between_sd"], seed=seed).draws["effect"]
