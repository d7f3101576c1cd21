"""One cohort's change against that of comparison units with the same baseline traits (Sant'Anna and Zhao 2020)."""

from typing import NamedTuple

import numpy as np

from bayesie.data.panel import Panel
from bayesie.effect.arrays import Bools, Floats
from bayesie.errors import InputError
from bayesie.regression.least_squares import least_squares
from bayesie.regression.logistic import logit

CERTAIN = 0.995  # the propensity above which a unit has no counterpart
SPARE_UNITS = 3  # beyond the coefficients fitted


class Adjusted(NamedTuple):
    """Over the cohort's and the comparison's units: their `errors`, and their `shares` of their own side.

    If it is not `weighted`, the covariates all but decide who is in the cohort, and it rests on the regression alone.
    """

    effect: float
    errors: Floats
    shares: Floats
    weighted: bool


def doubly_robust(panel: Panel, change: Floats, members: Bools, compared: Bools) -> Adjusted:
    """It is right if either the linear model of the untreated change, or the logit of adoption, is."""
    units = members | compared
    x = panel.x[units]
    w = panel.weight[units]
    ours = members[units]
    trend = least_squares(change[compared], panel.x[compared], None, panel.weight[compared])
    if trend.df < SPARE_UNITS:
        raise InputError(
            f"A cohort has {trend.n} comparison units: too few for {len(trend.kept)} covariates. Use fewer covariates, "
            "or leave out the last periods."
        )
    residuals = change[units] - trend.predict(x)
    adoption = logit(ours * 1.0, x, w)
    weighted = bool(adoption.fitted.max() < CERTAIN)
    odds = adoption.fitted / (1 - adoption.fitted) if weighted else np.ones(len(w))
    shares = np.where(ours, w / w[ours].sum(), w * odds / (w * odds)[~ours].sum())
    signed = np.where(ours, shares, -shares)
    treated_mean, compared_mean = (shares[side] @ residuals[side] for side in (ours, ~ours))
    errors = signed * (residuals - np.where(ours, treated_mean, compared_mean))
    if weighted:
        errors += adoption.errors(errors[~ours] @ adoption.rows[~ours])
    errors[~ours] -= trend.row_weights(signed @ x) * trend.raw_residuals
    return Adjusted(float(treated_mean - compared_mean), errors, shares, weighted)
