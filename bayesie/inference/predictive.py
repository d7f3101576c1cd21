"""Predictive checks: would the model have produced data like these?"""

from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np

from bayesie.data.arms import TREATED
from bayesie.designs.shared.arms import ArmFit
from bayesie.designs.shared.trial import TrialEvidence
from bayesie.effect.arrays import Bools, Floats
from bayesie.effect.checks import Check, Status
from bayesie.effect.evidence import model_in_words
from bayesie.effect.messages import say, term, together
from bayesie.effect.priors import Flat
from bayesie.effect.stored import Result, Stored
from bayesie.errors import InputError
from bayesie.inference.posterior import Posterior
from bayesie.inference.stan.model_fit import ModelPosterior, run_model
from bayesie.inference.stan.sampler import Run
from bayesie.inference.subgroups import PooledPosterior

REPLICATES = 200
MAX_ROWS = 5000
ZEROS = term("share of zeros")
STATISTICS: dict[str, Callable[[Floats, Bools], Floats]] = {  # each of a table with a row for each trial
    ZEROS: lambda y, treated: np.mean(y == 0, axis=1),
    term("upper tail (99th percentile)"): lambda y, treated: np.quantile(y, 0.99, axis=1),
    term("SD among controls"): lambda y, treated: y[:, ~treated].std(axis=1),
    term("SD among the treated"): lambda y, treated: y[:, treated].std(axis=1),
    term("treated less control"): lambda y, treated: y[:, treated].mean(axis=1) - y[:, ~treated].mean(axis=1),
}


class Feature(Stored):
    """A statistic of the trial, and its central 95% in simulated ones. A miss below `matters` is only "close"."""

    name: str
    observed: float
    from_prior: tuple[float, float] | None = None
    from_posterior: tuple[float, float]
    matters: float
    fit: Literal["fits", "close", "misfits"]


class PredictiveFit(Result):
    features: list[Feature]
    prior: str | None = None


class _Replicates(NamedTuple):
    y: Floats
    treated: Bools
    before: Floats | None
    after: Floats


def predictive_check(posterior: Posterior, seed: int = 1) -> Check:
    """Compare the trial with 200 simulated from the prior and 200 from the posterior.

    A feature misfits if the posterior's simulations miss it (outside their central 99%) by enough to matter: three
    points for the share of zeros, and otherwise a tenth of the outcome's SD. Gaussian prior simulations draw the
    effect from its prior and hold the rest at its estimates, whose own priors are flat.

    Parameters:
        posterior: From the evidence of `itt`.
    """
    if not isinstance(posterior.evidence, TrialEvidence):
        raise InputError("Predictive checks need the rows of a trial. Use evidence from bi.itt.")
    rng = np.random.default_rng(seed)
    if isinstance(posterior, ModelPosterior):
        replicates = _from_stan(posterior, rng, seed)
    else:
        replicates = _gaussian(posterior, posterior.evidence.trial, rng)
    features = [_feature(name, replicates) for name in STATISTICS]
    misfits = [say(feature.name) for feature in features if feature.fit == "misfits"]
    status: Status = "ok"
    message = say("The model reproduces the share of zeros, the upper tail and each arm's spread.")
    if misfits:
        if isinstance(posterior, ModelPosterior):
            status = "warning"
            advice = say("Compare the Gaussian model's result.")
        else:
            status = "note"
            advice = say("The average effect does not depend on these, so long as errors are robust.")
        failure = say(
            "The {model} model does not reproduce: {features}.",
            model=model_in_words(posterior.model),
            features=together(misfits, "; "),
        )
        message = together([failure, advice])
    return Check(
        name=term("model fit"),
        status=status,
        message=message,
        values={"misfits": len(misfits)},
        result=PredictiveFit(features=features, prior=posterior.prior.group),
    )


def _feature(name: str, replicates: _Replicates) -> Feature:
    statistic = STATISTICS[name]
    observed = float(statistic(replicates.y[None], replicates.treated)[0])
    before = None if replicates.before is None else statistic(replicates.before, replicates.treated)
    after = statistic(replicates.after, replicates.treated)
    low, high = np.quantile(after, [0.005, 0.995])
    matters = 0.03 if name == ZEROS else 0.1 * float(replicates.y.std())
    fit: Literal["fits", "close", "misfits"] = "misfits"
    if low <= observed <= high:
        fit = "fits"
    elif abs(observed - np.median(after)) < matters:
        fit = "close"
    return Feature(
        name=name,
        observed=observed,
        from_prior=tuple(np.quantile(before, [0.025, 0.975])) if before is not None else None,
        from_posterior=tuple(np.quantile(after, [0.025, 0.975])),
        matters=matters,
        fit=fit,
    )


def _gaussian(posterior: Posterior, trial: ArmFit, rng: np.random.Generator) -> _Replicates:
    sample = trial.sample
    fit = trial.fit
    by_arm = [np.flatnonzero(sample.arm == arm) for arm in range(TREATED + 1)]
    rows = np.concatenate([rng.permutation(in_arm)[: MAX_ROWS // 2] for in_arm in by_arm])
    treated = sample.treated[rows]
    effects = posterior.quantile(rng.random(REPLICATES))
    variances = (fit.raw_residuals**2).sum() / fit.df
    offsets = np.full((REPLICATES, 1), -trial.estimate)  # each row's effect, less the overall and its own estimate
    if isinstance(posterior, PooledPosterior):
        subgroups = posterior.estimates
        fit = subgroups.fit
        group = subgroups.group[rows]
        effects = posterior.quantities.of("effect")[0, :REPLICATES]
        subgroup_effects = posterior.quantities.of("subgroup_effect")[0, :REPLICATES]
        variances = (subgroups.squares / subgroups.df)[treated * 1, group]
        offsets = (subgroup_effects - effects[:, None] - subgroups.estimates)[:, group]
    # The fitted values already hold each row's leverage's worth of noise.
    fitted = (sample.y - fit.raw_residuals)[rows]
    sds = np.sqrt(variances * np.maximum(1 - fit.leverage[rows], 0))

    def simulate(overall: Floats) -> Floats:
        shifts = (overall[:, None] + offsets) * (treated - treated.mean())
        return np.asarray(fitted + shifts + sds * rng.normal(size=shifts.shape))

    before = None if isinstance(posterior.prior, Flat) else simulate(posterior.prior.draw(REPLICATES, rng))
    return _Replicates(sample.y[rows], treated, before, simulate(effects))


def _from_stan(posterior: ModelPosterior, rng: np.random.Generator, seed: int) -> _Replicates:
    model = posterior.outcome_model
    shares = np.cumsum(model.weights) / model.weights.sum()
    rows = np.searchsorted(shares, (np.arange(len(shares)) + 0.5) / len(shares))  # each as often as its weight says

    def simulate(run: Run) -> Floats:
        return np.array([model.generate(draw, rng)[rows] for draw in run.thinned(REPLICATES)])

    flat = isinstance(posterior.prior, Flat)
    before = None if flat else simulate(run_model(model, posterior.evidence, posterior.prior, seed, prior_only=True))
    return _Replicates(model.y[rows], model.treated[rows], before, simulate(posterior.run))
