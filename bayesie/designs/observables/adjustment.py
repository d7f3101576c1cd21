"""Adjusting for covariates with a model for each arm, alone or with propensity weights."""

import math
from typing import Any, Unpack

import numpy as np
import pandas as pd

from bayesie.data.columns import Names
from bayesie.data.options import Clustered, takes
from bayesie.data.sample import Sample
from bayesie.designs.observables.comparison import (
    arm_predictions,
    conclude,
    observed,
    read_estimand,
    target_weights,
    uncertainty_of,
)
from bayesie.designs.observables.nuisance import CrossFitting, Predictions
from bayesie.designs.shared.independence import independent_units
from bayesie.designs.shared.propensity import Overlap, aipw_scores, overlap, propensity_limits
from bayesie.designs.shared.scales import on_every_scale
from bayesie.effect.arrays import Floats
from bayesie.effect.evidence import Evidence
from bayesie.effect.messages import say
from bayesie.effect.units import Estimand
from bayesie.errors import InputError
from bayesie.regression.flexible import fit_flexible
from bayesie.regression.least_squares import least_squares
from bayesie.regression.logistic import logit
from bayesie.regression.resampling import FLEXIBLE, LINEAR, bootstrap, read_learner
from bayesie.regression.variance import Uncertainty

REFITS = 100
UNDERSMOOTHING = 0.1
STEADY = 0.015  # standard errors, by which another seed may be expected to move the estimate
BOTH = (Estimand.ATE, Estimand.ATT)


@on_every_scale(ratio=True)
@takes(Clustered)
def response_surface(
    data: pd.DataFrame,
    outcome: str,
    treatment: str,
    *,
    covariates: Names,
    estimand: str = "ate",
    learner: Any = None,
    seed: int = 1,
    **options: Unpack[Clustered],
) -> Evidence:
    """Fit the outcome in each arm, and average the predicted difference over everyone, or over the treated.

    The models are flexible: straight lines, with the curves, codes and interactions that the data support.
    `learner="linear"` gives least squares, or a logit for a 0/1 outcome. Both have delta-method errors that also count
    the sampling of covariates. A scikit-learn `learner` gets bootstrap errors, which ignore its bias: prefer `aipw`.

    Parameters:
        estimand: "ate" for everyone, or "att" for the treated.
        learner: "flexible" by default, "linear", or a scikit-learn model.
    """
    wanted = read_estimand(estimand)
    learner = read_learner(learner)
    sample = observed(data, outcome, treatment, covariates=covariates, **options)
    target = target_weights(sample, wanted)
    se_fixed = None
    if learner == LINEAR:
        propensity = logit(sample.treated * 1.0, sample.x, sample.weights).fitted
    else:
        propensity = fit_flexible(sample.x, sample.treated * 1.0, sample.w, binary=True, clusters=sample.cluster).fitted
    _, check = overlap(sample, propensity, wanted == Estimand.ATT)
    if learner in (FLEXIBLE, LINEAR):
        _require_rows_in_each_arm(sample)
    if learner == FLEXIBLE:
        (m0, m1), errors = _flexible_surface(sample, target)
    else:
        m0, m1 = arm_predictions(sample, learner=learner, seed=seed)
        errors = _model_errors(sample, target) if learner == LINEAR else None
    effects = {kind: float(np.mean(target_weights(sample, kind) * (m1 - m0))) for kind in BOTH}
    if errors:
        fixed, inflated = errors
        noise = uncertainty_of(sample, sample.n * inflated + target * (m1 - m0 - effects[wanted]))
        se_fixed = math.sqrt(fixed @ fixed)
        name = say("flexible")
        if learner == LINEAR:
            name = say("logistic") if sample.outcome.binary else say("linear")
    else:

        def refit(times: Floats) -> float:
            again = sample.rows_at(np.repeat(np.arange(sample.n), times.astype(int)))
            low, high = arm_predictions(again, learner=learner, seed=seed)
            return float(np.mean(target_weights(again, wanted) * (high - low)))

        noise = Uncertainty(
            float(bootstrap(refit, independent_units(sample)[0], REFITS, seed).std(ddof=1)),
            min(REFITS - 1, uncertainty_of(sample, sample.y).df),
            np.empty(0),
        )
        name = type(learner).__name__
    return conclude(
        sample,
        wanted,
        effects,
        noise,
        design="response_surface",
        method=say("Response surface ({kind} model in each arm)", kind=name),
        checks=[check],
        without_treatment=float(np.mean(target * m0)),
        overlaps=[Overlap.of(sample, propensity, sample.w)],
        se_covariates_fixed=se_fixed,
    )


def _require_rows_in_each_arm(sample: Sample) -> None:
    for rows in (~sample.treated, sample.treated):
        fit = least_squares(sample.y[rows], sample.x[rows])
        if fit.df < 2:
            raise InputError(f"An arm has {fit.n} rows, too few for {len(fit.kept)} covariates. Use fewer covariates.")


def _flexible_surface(sample: Sample, target: Floats) -> tuple[list[Floats], tuple[Floats, Floats] | None]:
    """Each arm's predictions, and the errors as in `_model_errors`. No weights undo a shrunken curve's bias here, so
    the curves are shrunk less than would predict best.
    """
    predictions = []
    errors, scaled = np.zeros((2, sample.n))
    for sign, rows in ((-1, ~sample.treated), (1, sample.treated)):
        fit = fit_flexible(
            sample.x,
            sample.y,
            sample.w,
            binary=sample.outcome.binary,
            train=rows,
            clusters=sample.cluster,
            smoothing=UNDERSMOOTHING,
        )
        predictions.append(fit.fitted)
        arm_errors = sign * fit.errors(target)
        errors += arm_errors
        scaled += arm_errors / np.sqrt(np.maximum(1 - fit.leverage, 0.01))
    return predictions, (errors, scaled)


def _model_errors(sample: Sample, target: Floats) -> tuple[Floats, Floats]:
    """Each row's share of the error with covariates held fixed: HC0, and scaled for the coefficients fitted."""
    errors, scaled = np.empty((2, sample.n))
    for sign, rows in ((-1, ~sample.treated), (1, sample.treated)):
        x = sample.x[rows]
        y = sample.y[rows]
        w = sample.w[rows]
        fit = least_squares(y, x, None, w)
        if sample.outcome.binary:
            model = logit(y, x, w)
            p = model.predict(sample.x)
            errors[rows] = sign * model.errors((target * p * (1 - p)) @ model.design(sample.x) / sample.n)
        else:
            gap = target @ sample.x / sample.n - fit.x_means[0]
            errors[rows] = sign * (w / w.sum() + fit.row_weights(gap)) * fit.raw_residuals
        scaled[rows] = errors[rows] * math.sqrt(fit.n / fit.df)
    return errors, scaled


@on_every_scale(ratio=True)
@takes(Clustered)
def aipw(
    data: pd.DataFrame,
    outcome: str,
    treatment: str,
    *,
    covariates: Names,
    estimand: str = "ate",
    learner: Any = None,
    propensity_learner: Any = None,
    folds: int | None = None,
    seed: int = 1,
    **options: Unpack[Clustered],
) -> Evidence:
    """Augmented inverse propensity weighting, cross-fitted (Chernozhukov et al. 2018).

    It is right if either the outcome models or the propensity model is. By default both are flexible, and each row or
    cluster is held out in turn, so nothing is random. With scikit-learn learners, or a number of `folds`, estimates are
    averaged over random splits. `learner="linear"` gives least squares and logits, and deals the rows into 5 folds in
    the order of the file, as other tools can.

    Parameters:
        estimand: "ate" for everyone, or "att" for the treated.
        learner: The outcome models: "flexible" by default, "linear", or a scikit-learn model.
        propensity_learner: The same, for the chance of treatment.
        folds: For cross-fitting.
    """
    wanted = read_estimand(estimand)
    learner = read_learner(learner)
    for_treatment = LINEAR if learner == LINEAR and propensity_learner is None else read_learner(propensity_learner)
    sample = observed(data, outcome, treatment, covariates=covariates, **options)
    uncertainty_of(sample, sample.y)  # refuses too few clusters
    if learner == FLEXIBLE:
        _require_rows_in_each_arm(sample)
    fitting = CrossFitting(sample, learner, for_treatment, folds, seed)
    totals = np.zeros((2, sample.n))
    propensities = np.zeros(sample.n)
    estimates = []
    variances = []
    untreated = []
    for predictions in fitting:
        scores = _scores(sample, predictions, wanted)
        wanted_scores = scores[BOTH.index(wanted)]
        totals += scores
        propensities += predictions.propensity
        estimates.append(float(wanted_scores.mean()))
        untreated.append(_mean_untreated(sample, predictions, wanted))
        variances.append(
            uncertainty_of(sample, wanted_scores - target_weights(sample, wanted) * wanted_scores.mean()).se ** 2
        )
        if len(estimates) >= 5 and np.var(estimates, ddof=1) / len(estimates) < STEADY**2 * np.mean(variances):
            break
    splits = len(estimates)
    effects = dict(zip(BOTH, totals.mean(axis=1) / splits, strict=True))
    influence = totals[BOTH.index(wanted)] / splits - target_weights(sample, wanted) * effects[wanted]
    _, check = overlap(sample, propensities / splits, wanted == Estimand.ATT)
    noise = uncertainty_of(sample, influence)
    return conclude(
        sample,
        wanted,
        effects,
        noise,
        design="aipw",
        method=fitting.method(splits),
        checks=[check],
        without_treatment=float(np.mean(untreated)),
        overlaps=[Overlap.of(sample, propensities / splits, sample.w)],
    )


def _mean_untreated(sample: Sample, predictions: Predictions, wanted: Estimand) -> float:
    """Doubly robust, and over the rows whose effect is meant."""
    e = np.clip(predictions.propensity, *propensity_limits(sample, wanted == Estimand.ATT))
    chance_meant = e / np.mean(sample.w * sample.treated) if wanted == Estimand.ATT else 1.0
    correction = sample.w * ~sample.treated * chance_meant / (1 - e) * (sample.y - predictions.control)
    return float(np.mean(target_weights(sample, wanted) * predictions.control + correction))


def _scores(sample: Sample, predictions: Predictions, wanted: Estimand) -> Floats:
    """Each row's score for the ATE, and for the ATT."""
    y = sample.y
    arm = sample.treated
    (propensity, m0, m1) = predictions
    e = np.clip(propensity, *propensity_limits(sample, wanted == Estimand.ATT))
    on_everyone = aipw_scores(y, arm, np.maximum(e, 1e-12), m0, m1)
    on_treated = np.where(arm, 1, -e / (1 - e)) * (y - m0) / np.mean(sample.w * arm)
    return np.asarray(sample.w * np.array([on_everyone, on_treated]))
