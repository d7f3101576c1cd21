"""Earlier findings before they are pooled: several from one study, and estimates that grow with their errors."""

import math
from typing import NamedTuple

import numpy as np

from bayesie.effect.arrays import Floats, Ints
from bayesie.effect.likelihood import two_sided_p
from bayesie.regression.least_squares import group_sums, least_squares
from bayesie.regression.variance import uncertainty

WITHIN_CORRELATION = 0.5  # of one study's sampling errors, for the spread of its true effects
FEWEST_FOR_A_TREND = 8  # studies
CLEAR_TREND = 0.05


class Studies(NamedTuple):
    """One estimate for each study. `within_sd` is that of the true effects in one study."""

    estimates: Floats
    ses: Floats
    typical_ses: Floats  # of its findings
    within_sd: float


class Trend(NamedTuple):
    """The rise in the estimate for each unit of its standard error, and the variance that it adds to the mean."""

    slope: float
    p_value: float
    added_variance: float


def by_study(estimates: Floats, ses: Floats, study: Ints) -> Studies:
    """Each study's weighted mean. Its findings share their sample, so it is taken to be no more precise than they are.

    The spread of true effects within studies is by the method of moments (Hedges, Tipton and Johnson 2010), and
    is no more than the spread over all the findings.
    """
    within = min(_true_variance(estimates, ses, groups) for groups in (study, np.zeros_like(study)))
    weights = 1 / (ses**2 + within)
    weights /= group_sums(weights, study)[study]
    typical = group_sums(weights * ses, study)
    variances = typical**2 + within * group_sums(weights**2, study)
    return Studies(group_sums(weights * estimates, study), np.sqrt(variances), typical, math.sqrt(within))


def _true_variance(estimates: Floats, ses: Floats, group: Ints) -> float:
    """Of the effects within groups: Cochran's Q beyond what correlated errors would give, for each unit of weight."""
    weights = 1 / ses**2
    totals = group_sums(weights, group)
    deviations = estimates - (group_sums(weights * estimates, group) / totals)[group]
    from_own_errors = len(group) - len(totals)
    from_shared_errors = len(group) - (group_sums(1 / ses, group) ** 2 / totals).sum()
    from_noise = (1 - WITHIN_CORRELATION) * from_own_errors + WITHIN_CORRELATION * from_shared_errors
    excess = float(weights @ deviations**2 - from_noise)
    if not from_own_errors or excess <= 0:
        return 0.0
    return excess / float((totals - group_sums(weights**2, group) / totals).sum())


def clear_trend(studies: Studies, between_sd: float) -> Trend | None:
    """Egger's regression, with random effects, if imprecise estimates are clearly larger."""
    if len(studies.estimates) < FEWEST_FOR_A_TREND:
        return None
    weights = 1 / (studies.ses**2 + between_sd**2)
    weights /= weights.mean()
    fit = least_squares(studies.estimates, studies.typical_ses[:, None], None, weights)
    if not fit.kept:
        return None
    slope = float(fit.coefficients[0])
    se, df, _ = uncertainty(fit, 0, "classical")
    p_value = two_sided_p(slope / se, max(df, 1)) if se else 0.0
    if p_value >= CLEAR_TREND or slope * (weights @ studies.estimates) <= 0:
        return None
    return Trend(slope, p_value, float(se * np.average(studies.typical_ses, weights=weights)) ** 2)
