"""The surrogate index, the surrogate score, and their doubly robust combination.

Each gives the errors from both samples, which are independent, so their variances add.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from bayesie.data import columns
from bayesie.designs.shared.independence import independent_units
from bayesie.designs.shared.propensity import design_weights
from bayesie.designs.surrogate.samples import Samples
from bayesie.effect.arrays import Floats
from bayesie.effect.evidence import Influence
from bayesie.effect.messages import say
from bayesie.regression.least_squares import group_sums
from bayesie.regression.logistic import Logit, logit
from bayesie.regression.resampling import FOLDS, bootstrap, cross_fit, fit_model, make_folds
from bayesie.regression.variance import comparison_uncertainty, effective_number, mean_uncertainty

REFITS = 100


class Estimate(NamedTuple):
    method: str
    value: float
    parts: list[tuple[Influence, float]]  # each with its degrees of freedom
    predicted: Floats  # the index, in the experiment
    held_out_errors: Floats  # of the index, in the observational sample


def _linear_errors(samples: Samples) -> Floats:
    """Leave-one-out errors, from the leverages."""
    return np.asarray(samples.linear.residuals / np.maximum(1 - samples.linear.leverage, 1e-6))


def _cross_fitted(samples: Samples, learner: Any, seed: int) -> tuple[Floats, Floats]:
    observed = samples.observed
    fold = make_folds(independent_units(observed)[0], FOLDS, seed, shuffle=True)
    held_out, models = cross_fit(observed.x, observed.y, fold, learner=learner, seed=seed)
    return np.mean([model(samples.z) for model in models], axis=0), observed.y - held_out


def index(samples: Samples, learner: Any, seed: int) -> Estimate:
    """The trial's effect on the predicted outcome.

    A linear index adds g'Vg to the trial's variance, where g is the effect on each regressor and V the index's
    covariance. Any other learner is refitted to resamples of the observational sample.
    """
    observed = samples.observed
    model = samples.linear.predict if learner is None else fit_model(observed.x, observed.y, learner=learner, seed=seed)
    predicted = model(samples.z)
    result, trial_noise = samples.in_trial(predicted)
    contrast = result.fit.row_weights(result.column)
    first = (samples.trial.influence(trial_noise.errors), trial_noise.df)
    if learner is None:
        other = samples.in_observed(contrast @ samples.z)
        parts = [first, (samples.observed_influence(other.errors), other.df)]
        return Estimate(say("Linear surrogate index"), result.estimate, parts, predicted, _linear_errors(samples))

    def refit(times: Floats) -> float:
        rows = np.repeat(np.arange(observed.n), times[observed.rows.kept].astype(int))
        return float(contrast @ fit_model(observed.x[rows], observed.y[rows], learner=learner, seed=seed)(samples.z))

    # Units are drawn from the whole frame, so that every wave's outcome sees the same resamples.
    frame = observed.rows.data
    units = (
        columns.categories(frame, observed.cluster_name).codes + 1 if observed.cluster_name else np.arange(len(frame))
    )
    draws = bootstrap(refit, units, REFITS, seed)
    second = Influence(range(REFITS), (draws - draws.mean()) / math.sqrt(REFITS - 1), source="refits")
    method = say("Surrogate index ({learner})", learner=type(learner).__name__)
    return Estimate(
        method, result.estimate, [first, (second, REFITS - 1.0)], predicted, _cross_fitted(samples, learner, seed)[1]
    )


class _Weights:
    """Observational rows weighted to look like each arm: r/e × t/(1-t), and (1-r)/(1-e) × t/(1-t).

    r is the chance of treatment given surrogates and covariates, e that given covariates, and t that of being
    in the experiment. Each is a logit.
    """

    def __init__(self, samples: Samples) -> None:
        trial = samples.trial
        x = samples.observed.x
        w = design_weights(trial.treated, trial.stratum, trial.w)
        self.surrogate: Logit = logit(trial.treated * 1.0, samples.z, w)
        self.propensity = logit(trial.treated * 1.0, samples.z[:, samples.n_surrogates :], w)
        self.sampling = logit(
            np.repeat([1.0, 0.0], [trial.n, len(x)]), np.vstack([samples.z, x]), np.append(w, np.ones(len(x)))
        )
        self.r = self.surrogate.predict(x)
        self.e = np.clip(self.propensity.predict(x[:, samples.n_surrogates :]), 1e-3, 1 - 1e-3)
        t = self.sampling.fitted[trial.n :]
        raw = np.array([self.r / self.e, (1 - self.r) / (1 - self.e)]) * t / np.maximum(1 - t, 1e-12)
        self.treated, self.control = raw / raw.sum(axis=1, keepdims=True)


def _part(samples: Samples, errors: Floats, in_trial: bool) -> tuple[Influence, float]:
    trial = samples.trial
    influence = errors * len(errors)
    if in_trial:
        noise = comparison_uncertainty(influence, trial.cluster, trial.treated, trial.w)
        return trial.influence(noise.errors), noise.df
    noise = mean_uncertainty(influence, samples.observed.cluster)
    return samples.observed_influence(noise.errors), noise.df


def score(samples: Samples) -> Estimate:
    """The weighted difference in observational outcomes, with the error in all three logits counted.

    A sample that lacks the rare, heavily weighted rows gives both a low estimate and a low variance. So the
    variance is never taken to be less than that of the linear index, which is the more efficient. Its degrees of
    freedom fall as a few rows come to dominate it.
    """
    weights = _Weights(samples)
    trial = samples.trial
    y = samples.observed.y
    x = samples.observed.x
    high, low = (w * (y - w @ y) for w in (weights.treated, weights.control))
    sampling = weights.sampling.errors((high - low) @ weights.sampling.rows[trial.n :])
    errors = sampling[: trial.n].copy()
    for model, p, rows, sign in (
        (weights.surrogate, weights.r, x, 1),
        (weights.propensity, weights.e, x[:, samples.n_surrogates :], -1),
    ):
        errors += sign * model.errors((high * (1 - p) + low * p) @ model.design(rows))
    if trial.stratum is not None and trial.cluster is None:
        # Stratifying fixes each arm's size, which removes the error between a stratum's two arms.
        cell = 2 * trial.stratum + trial.treated
        sizes = np.bincount(cell, minlength=2 * len(np.bincount(trial.stratum)))
        sums = group_sums(errors, cell, len(sizes))
        within = (errors - sums[cell] / sizes[cell]) * np.sqrt(sizes / np.maximum(sizes - 1, 1))[cell]
        between = (group_sums(errors, trial.stratum) / np.bincount(trial.stratum))[trial.stratum]
        errors = np.where(sizes.reshape(-1, 2).min(axis=1)[trial.stratum] > 1, within + between, errors)
    parts = [_part(samples, errors, True), _part(samples, high - low + sampling[trial.n :], False)]
    linear = index(samples, None, 0)
    ours, least = (
        sum(part.values @ part.values for part, _ in estimate_parts) for estimate_parts in (parts, linear.parts)
    )
    parts = [
        (
            part._replace(values=part.values * math.sqrt(max(least / ours, 1))),
            min(df, 2 * effective_number(part.values**2)),
        )
        for part, df in parts
    ]
    return linear._replace(
        method=say("Surrogate score"), value=float((weights.treated - weights.control) @ y), parts=parts
    )


def doubly_robust(samples: Samples, learner: Any, seed: int) -> Estimate:
    """The cross-fitted index, plus the score's weighted difference in the index's held-out errors."""
    predicted, residuals = _cross_fitted(samples, learner, seed)
    weights = _Weights(samples)
    (result, trial_noise) = samples.in_trial(predicted)
    correction = (weights.treated - weights.control) * residuals
    parts = [(samples.trial.influence(trial_noise.errors), trial_noise.df), _part(samples, correction, False)]
    return Estimate(
        say("Doubly robust surrogate estimate, cross-fitted"),
        result.estimate + correction.sum(),
        parts,
        predicted,
        residuals,
    )
