"""The Gaussian model in Stan: the same model as the exact engine's, and the strata effects too."""

import math
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from bayesie.designs.shared.arms import ArmFit
from bayesie.designs.shared.trial import TrialEvidence
from bayesie.effect.checks import Check
from bayesie.effect.evidence import Evidence
from bayesie.effect.likelihood import Likelihood, Student
from bayesie.effect.messages import say, term
from bayesie.effect.priors import Prior
from bayesie.errors import InputError
from bayesie.inference.datasets import Quantities
from bayesie.inference.exact import multiply
from bayesie.inference.posterior import Draws, Posterior
from bayesie.inference.stan.one_fit import run_under
from bayesie.inference.stan.sampler import CHAINS, Run, prior_data, sample
from bayesie.regression.hierarchical import FewUnits, StrataModel

MAX_STRATA = 5000  # for which effects are drawn
NORMAL_DF = 1e7
_NO_GENERATED: dict[str, Any] = {
    "S": 0, "P": 0, "means": [], "size_of": [], "x_means": [], "y_means": [], "estimates": [], "root": [],
}  # fmt: skip


def sample_gaussian(evidence: Evidence, prior: Prior, seed: int, prior_only: bool = False) -> Posterior:
    if prior_only:  # the same as making the likelihood a million times wider than the prior
        return _sample(evidence, Student(prior.mean(), 1e6 * prior.sd()), prior, seed, prior_only)
    likelihood = evidence.likelihood
    posterior = _sample(evidence, likelihood, prior, seed)
    if isinstance(likelihood, FewUnits) and likelihood.strata:
        return _with_the_rest(posterior, _sample(evidence, likelihood.strata, prior, seed))
    return posterior


def _with_the_rest(posterior: Posterior, strata: Posterior) -> Posterior:
    """Each draw of the effect gets the other quantities of the strata model's draw that has the same rank."""
    effect = posterior.quantities.of("effect")
    theirs = strata.quantities.of("effect")
    ranks = np.argsort(np.argsort(effect, axis=None)) * theirs.size // effect.size
    partners = np.argsort(theirs, axis=None)[ranks].reshape(effect.shape)
    chain, draw = np.divmod(partners, theirs.shape[1])
    variables = {
        name: (value[0], value[1][chain, draw]) if isinstance(value, tuple) else value[chain, draw]
        for name, value in strata.quantities.variables.items()
    }
    quantities = Quantities({**variables, "effect": effect}, strata.quantities.labels, posterior.quantities.stats)
    return replace(posterior, quantities=quantities, checks=strata.checks)


def _sample(evidence: Evidence, likelihood: Likelihood, prior: Prior, seed: int, prior_only: bool = False) -> Posterior:
    if isinstance(likelihood, StrataModel) and isinstance(evidence, TrialEvidence):
        data = _trial_data(likelihood, evidence.trial)
    elif isinstance(likelihood, Student) and likelihood.regular:
        data = _estimate_data(min(likelihood.df, NORMAL_DF))
    else:
        raise InputError(f"This evidence ({evidence.method}) has no Stan program. Use the exact engine.")
    fit = partial(_run, data, likelihood, seed=seed)
    run = fit(prior) if prior_only else run_under(prior, fit, evidence, (type(likelihood), seed))
    effect = run.draws["effect"]
    variables: dict[str, Any] = {"effect": effect}
    labels = {}
    checks = []
    if isinstance(likelihood, StrataModel) and isinstance(evidence, TrialEvidence):
        trial = evidence.trial
        variables["sigma"] = likelihood.unit * np.exp(run.draws["log_sigma"])
        if data["P"] > 1:
            variables["coefficient"] = "covariate", likelihood.unit * run.draws["coefficient"][..., :-1]
            labels["covariate"] = [trial.names[j] for j in trial.fit.kept[:-1]]
        if trial.sample.strata:
            variables["stratum_sd"] = variables["sigma"] * np.exp(run.draws["log_ratio"])
        if trial.sample.strata and data["S"]:
            variables["stratum_effect"] = "stratum", likelihood.unit * run.draws["stratum_effect"]
            labels["stratum"] = trial.sample.strata.all_labels()
        elif len(trial.fit.totals) > MAX_STRATA:
            message = say("Not drawn: there are more than {limit:,} strata.", limit=MAX_STRATA)
            checks.append(Check(name=term("strata effects"), status="note", message=message))
    return Posterior(
        evidence=evidence,
        prior=prior,
        distribution=Draws(effect),
        engine="stan",
        diagnostics=run.diagnostics,
        quantities=Quantities(variables, labels, run.stats),
        checks=tuple(checks),
    )


def _run(data: dict[str, Any], likelihood: Likelihood, prior: Prior, seed: int) -> Run:
    centre = likelihood.centre
    scale = likelihood.scale
    # In a conflict sigma moves far from its estimate, so chains start where the posterior puts it.
    starts = (multiply(likelihood, prior).quantile((np.arange(CHAINS) + 0.5) / CHAINS) - centre) / scale
    inits = [
        {
            "log_sigma": math.log1p(z**2 / data["df"]) / 2,
            "log_ratio": data["ratio_centre"] + shift * data["ratio_width"],
        }
        for z, shift in zip(starts, np.linspace(-1, 1, CHAINS), strict=True)
    ]
    watch = ["effect", "log_sigma", "log_ratio"]
    run = sample("itt", data | prior_data(prior, centre, scale), watch=watch, seed=seed, inits=inits)
    return run.in_units(centre, scale)


def _estimate_data(df: float) -> dict[str, Any]:
    one_stratum = {"D": 1, "R": 1, "B": 1, "sizes": [1], "counts": [1], "between": [[1, 0]], "row_size": [1]}
    ratio = {"ratio_scale": 1, "ratio_centre": 0, "ratio_width": 1.5}
    return {"within_df": df, "df": df, **one_stratum, **ratio, **_NO_GENERATED}


def _trial_data(model: StrataModel, trial: ArmFit) -> dict[str, Any]:
    between = model.between
    fit = trial.fit
    log_ratios, weights, squares = model.grid
    logs = weights - model.df / 2 * np.log(squares)
    mass = np.exp(logs - logs.max())
    centre = np.average(log_ratios, weights=mass)
    data = _NO_GENERATED | {
        "within_df": model.within_df,
        "df": model.df,
        "D": len(between.sizes),
        "R": len(between.rows),
        "B": between.rows.shape[1] - 1,
        "sizes": between.sizes,
        "counts": between.counts,
        "between": between.rows,
        "row_size": between.row_size + 1,
        "ratio_scale": model.ratio_scale,
        "ratio_centre": centre,
        "ratio_width": math.sqrt(np.average((log_ratios - centre) ** 2, weights=mass)),
        "P": len(fit.kept),
        "estimates": fit.coefficients[fit.kept] / model.unit,
        "root": fit.inverse,
    }
    if 1 < len(fit.totals) <= MAX_STRATA:
        x_means = fit.x_means[:, fit.kept]
        data |= {
            "S": len(fit.totals),
            "means": between.means,
            "size_of": between.size_of + 1,
            "x_means": x_means - x_means.mean(axis=0),
            "y_means": (fit.y_means - fit.y_means.mean()) / model.unit,
        }
    return data
