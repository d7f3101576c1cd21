"""Adjusting for covariates with a model for each arm, alone or with propensity weights."""

import math
from typing import Any, Unpack

import numpy as np
import pandas as pd

from bayesie.designs.observables.common import (
    arm_predictions,
    conclude,
    observed,
    read_estimand,
    target_weights,
    uncertainty_of,
)
from bayesie.effect.arrays import Floats
from bayesie.effect.evidence import Evidence
from bayesie.effect.units import Estimand
from bayesie.errors import InputError
from bayesie.regression.least_squares import least_squares
from bayesie.regression.logistic import logit
from bayesie.regression.propensity import aipw_scores, overlap
from bayesie.regression.resampling import bootstrap, cross_fit, independent_units, make_folds
from bayesie.regression.variance import Uncertainty
from bayesie.tables.columns import Names
from bayesie.tables.options import Clustered, takes
from bayesie.tables.sample import Sample

REFITS = 100
BOTH = (Estimand.ATE, Estimand.ATT)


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

    The models are linear, or logistic for a 0/1 outcome, with delta-method errors that also count the sampling
    of covariates. A scikit-learn `learner` gets bootstrap errors, which ignore its bias: prefer `aipw` for those.
    """
    wanted = read_estimand(estimand)
    sample = observed(data, outcome, treatment, covariates=covariates, **options)
    propensity = logit(sample.treated * 1.0, sample.x, sample.weights).fitted
    _, check = overlap(sample, propensity, wanted == Estimand.ATT)
    m0, m1 = arm_predictions(sample, learner=learner, seed=seed)
    effects = {kind: float(np.mean(target_weights(sample, kind) * (m1 - m0))) for kind in BOTH}
    target, details = target_weights(sample, wanted), {}
    if learner is None:
        fixed, inflated = _model_errors(sample, target)
        noise = uncertainty_of(sample, sample.n * inflated + target * (m1 - m0 - effects[wanted]))
        details["se_covariates_fixed"] = math.sqrt(fixed @ fixed)
        name = "logistic" if sample.outcome.binary else "linear"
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
    method = f"Response surface ({name} model in each arm)"
    return conclude(sample, wanted, method, effects, noise, checks=[check], propensity=propensity, details=details)


def _model_errors(sample: Sample, target: Floats) -> tuple[Floats, Floats]:
    """Each row's share of the error with covariates held fixed: HC0, and scaled for the coefficients fitted."""
    errors, scaled = np.empty((2, sample.n))
    for sign, rows in ((-1, ~sample.treated), (1, sample.treated)):
        x, y, w = sample.x[rows], sample.y[rows], sample.w[rows]
        fit = least_squares(y, x, None, w)
        if fit.df < 2:
            raise InputError(f"An arm has {fit.n} rows, too few for {len(fit.kept)} covariates. Use fewer covariates.")
        if sample.outcome.binary:
            model = logit(y, x, w)
            p = model.predict(sample.x)
            errors[rows] = sign * model.errors((target * p * (1 - p)) @ model.design(sample.x) / sample.n)
        else:
            gap = target @ sample.x / sample.n - fit.x_means[0]
            errors[rows] = sign * (w / w.sum() + fit.row_weights(gap)) * fit.raw_residuals
        scaled[rows] = errors[rows] * math.sqrt(fit.n / fit.df)
    return errors, scaled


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
    folds: int = 5,
    seed: int = 1,
    **options: Unpack[Clustered],
) -> Evidence:
    """Augmented inverse propensity weighting, cross-fitted (Chernozhukov et al. 2018).

    It is right if either the outcome models or the propensity model is. They are linear (logistic for a 0/1
    outcome) and a logit, unless scikit-learn learners are given. Rows, or clusters, are dealt into folds in turn.
    """
    wanted = read_estimand(estimand)
    sample = observed(data, outcome, treatment, covariates=covariates, **options)
    x, y, arm = sample.x, sample.y, sample.treated
    fold = make_folds(independent_units(sample)[0], folds, seed, arm)
    fitted, _ = cross_fit(x, arm * 1.0, fold, sample.weights, learner=propensity_learner, binary=True, seed=seed)
    e, check = overlap(sample, fitted, wanted == Estimand.ATT)
    model = {"learner": learner, "binary": sample.outcome.binary, "seed": seed}
    m0, m1 = (cross_fit(x, y, fold, sample.weights, train=rows, **model)[0] for rows in (~arm, arm))
    scores = {
        Estimand.ATE: sample.w * aipw_scores(y, arm, np.maximum(e, 1e-12), m0, m1),
        Estimand.ATT: sample.w * np.where(arm, 1, -e / (1 - e)) * (y - m0) / np.mean(sample.w * arm),
    }
    effects = {kind: float(score.mean()) for kind, score in scores.items()}
    noise = uncertainty_of(sample, scores[wanted] - target_weights(sample, wanted) * effects[wanted])
    return conclude(
        sample, wanted, f"AIPW, cross-fitted in {folds} folds", effects, noise, checks=[check], propensity=fitted
    )
