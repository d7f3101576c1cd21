"""Simulation-based calibration (Talts et al. 2018): draw a truth from the prior, simulate, refit, and rank it."""

from contextlib import suppress
from dataclasses import replace

import numpy as np
from scipy import stats
from scipy.special import expit
from simulated import trial

import bayesie as bi
from bayesie.designs.shared.subgroups import subgroup_estimates
from bayesie.inference.stan import sampler
from bayesie.inference.stan.model_fit import run_model
from bayesie.inference.stan.outcome_models import MODELS
from bayesie.inference.subgroups import BETWEEN_SCALE, stan_data

LIKELIHOOD_DRAWS = 500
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
    """The share of the posterior below the truth, in a row for each trial that gave a result. Uniform if all is right.

    The first column ranks the effect. An outcome model has a second, which ranks the log likelihood of the data: the
    effect's rank alone stays uniform even if the likelihood is left out (Modrák et al. 2023).
    """
    data = outcomes()
    prior = PRIORS[name]
    rng = np.random.default_rng(5)
    clusters = {"cluster": "c"} if name in MODELS else {}
    evidence = bi.itt(data.assign(c=data.index % 24), name, "d", strata="s", covariates="x", **clusters)
    if name in MODELS:
        model = MODELS[name](evidence.trial.sample)
        truths = run_model(model, evidence, prior, 1, prior_only=True).thinned(trials)
    rows = []
    for i in range(trials):
        with suppress(bi.ConvergenceError, bi.InputError):
            if name in MODELS:
                rows.append(_outcome_model(model, prior, truths[i], rng, i))
            else:
                truth = prior.draw(1, rng)[0]
                draws = (_gaussian if name == "gaussian" else _subgroups)(data, evidence, prior, truth, rng, i)
                rows.append([np.mean(draws < truth)])
    return np.array(rows)


def p_if_calibrated(ranks):
    """The least p-value, over tests of each column's centre and spread. As normal scores, ranks are standard normal."""
    scores = stats.norm.ppf(np.clip(ranks, 0.5 / LIKELIHOOD_DRAWS, 1 - 0.5 / LIKELIHOOD_DRAWS))
    centres = stats.norm.cdf(scores.sum(axis=0) / np.sqrt(len(scores)))
    spreads = stats.chi2.cdf((scores**2).sum(axis=0), len(scores))
    return 2 * np.min([centres, 1 - centres, spreads, 1 - spreads])


def _outcome_model(model, prior, truth, rng, seed):
    """The nuisance priors stay centred on the first trial, so that they are the priors that the truth came from."""
    y = np.zeros(model.sample.n)
    y[model.rows] = generated = model.generate(truth, rng)
    again = bi.itt(model.sample.rows.data.assign(y=y), "y", "d", strata="s", covariates="x", cluster="c")
    type(model)(again.trial.sample)  # refuses what it would refuse a user
    run = run_model(model, again, prior, seed, y=generated)
    fits = np.array([_log_likelihood(model, draw, generated) for draw in run.thinned(LIKELIHOOD_DRAWS)])
    return np.mean(run.draws["effect"] < truth["effect"]), np.mean(fits < _log_likelihood(model, truth, generated))


def _log_likelihood(model, draw, y):
    """By SciPy's distributions, and not by the Stan program."""
    arm = model.treated * 1

    def linear(part, intercept):
        return model.x @ draw[f"b{part}"] + model.groups.by_row(draw[f"group_effect{part}"]) + draw[intercept][arm]

    if model.name == "logistic":
        return stats.bernoulli.logpmf(y, expit(linear("", "intercept"))).sum()
    if model.name == "count":
        shape = np.exp(draw["log_shape"])[arm]
        return stats.nbinom.logpmf(y, shape, shape / (shape + np.exp(linear("", "intercept")))).sum()
    positive = y > 0
    whether = stats.bernoulli.logpmf(positive, expit(linear("_whether", "any_intercept")))
    sigma = np.exp(draw["log_sigma"])[arm]
    amounts = stats.norm.logpdf(np.log(y[positive]), linear("_amount", "intercept")[positive], sigma[positive])
    return whether.sum() + amounts.sum()


def _gaussian(data, evidence, prior, truth, rng, seed):
    """The nuisance priors are flat, so the nuisance parameters are held fixed."""
    y = rng.normal(size=6)[data.s] + data.x / 2 + truth * data.d + rng.normal(size=len(data))
    again = bi.itt(data.assign(y=y), "y", "d", strata="s", covariates="x")
    return bi.update(again, prior, engine="stan", seed=seed).samples.effect.values


def _subgroups(data, evidence, prior, truth, rng, seed):
    subgroups = subgroup_estimates(evidence, "s")
    spread = BETWEEN_SCALE * abs(rng.standard_t(3)) * rng.normal(size=6)
    variances = (subgroups.loading * subgroups.squares / rng.chisquare(subgroups.df)).sum(axis=0)
    estimates = rng.normal(truth + spread - subgroups.shares @ spread, np.sqrt(variances))
    given = stan_data(
        replace(
            subgroups,
            estimates=estimates,
            overall=subgroups.shares @ estimates,
            overall_se=np.sqrt(subgroups.shares**2 @ variances),
        ),
        1,
        False,
    )[0] | sampler.prior_data(prior, 0, 1)
    return sampler.sample("subgroups", given, watch=["effect", "between_sd"], seed=seed).draws["effect"]
