"""Keeping a small arm from looking precise because it happens to miss the tail.

Robust errors take each arm's variance from that arm alone. With rare events or skewed amounts, a small arm with no
large value has both a low mean and a low variance, and placebos show effects. So, with κ the residuals' kurtosis and
ν = 2n / (κ − 1) an arm's effective degrees of freedom, each arm's variance is moved to

    (ν × own + 25 × pooled) / (ν + 25).

Residuals that look normal in both arms are not moved. Degrees of freedom are Welch's.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from bayesie.effect.arrays import Bools, Floats, Ints
from bayesie.effect.likelihood import critical
from bayesie.regression.least_squares import Fit, group_sums
from bayesie.regression.variance import Uncertainty, effective_number, satterthwaite

POOLED_DF = 25
MATTERS = 1.05  # times the usual interval, below which that one stands
NOT_NORMAL = 9.2  # Jarque and Bera's statistic, at the 1% level
SPREADS_APART = 100  # times the variance, past which the quiet arm may simply have seen no event


class Units(NamedTuple):
    """The rows or clusters of one arm. The estimate's variance is the sum of loading × residual²."""

    loading: Floats
    residuals: Floats

    @property
    def variance(self) -> float:
        return float(np.average(self.residuals**2, weights=self.loading))


def guarded(
    noise: Uncertainty, fit: Fit, contrast: int, arms: Ints, clusters: Ints | None, residuals: Floats | None = None
) -> Uncertainty:
    """The usual uncertainty, or the guarded one if its interval is over 5% wider. Arms 0 and 1 are those compared."""
    loading = fit.row_weights(contrast) ** 2
    counted = (loading > 1e-12 * loading.max()) & (fit.leverage < 1 - 1e-10)
    raw = (fit.residuals if residuals is None else residuals) / np.sqrt(fit.weights)
    unbiased = raw / np.sqrt(np.maximum(fit.residual_share(), 1e-10))
    rows = [Units(loading[chosen], unbiased[chosen]) for chosen in (counted & (arms == 0), counted & (arms == 1))]
    if min(len(arm.loading) for arm in rows) < 2:
        return noise
    added = _shortfall(rows)
    df = noise.df
    if clusters is None:
        df = min(df, _welch(rows))
        if fit.weighted:  # HC2 takes heavy rows to be precise ones, and is too small where strata are small
            added += max(loading[counted] @ unbiased[counted] ** 2 - noise.se**2, 0)
    elif whole := _whole_clusters(noise.errors, loading, arms, clusters):
        added = max(added, _shortfall(whole))
    se = math.sqrt(noise.se**2 + max(added, 0))
    if not noise.se or critical(df) * se <= MATTERS * critical(noise.df) * noise.se:
        return noise
    return Uncertainty(se, df, noise.errors * (se / noise.se))


def _whole_clusters(errors: Floats, loading: Floats, arms: Ints, clusters: Ints) -> list[Units] | None:
    """Each arm's clusters, if they were assigned whole."""
    holds = [group_sums((arms == arm) * 1.0, clusters) > 0 for arm in (0, 1)]
    if (holds[0] & holds[1]).any():
        return None
    totals = group_sums(loading, clusters)
    chosen: list[Bools] = [held & (totals > 1e-12 * totals.max()) for held in holds]
    signs = (-1, 1)  # a control's error is against its residual
    return [Units(totals[c], sign * errors[c] / np.sqrt(totals[c])) for c, sign in zip(chosen, signs, strict=True)]


def _shortfall(arms: list[Units]) -> float:
    """What moving each arm's variance toward the pooled one adds to the estimate's."""
    squares = np.concatenate([arm.residuals for arm in arms]) ** 2
    pooled = float(squares.mean())
    if not pooled or _look_normal(arms):
        return 0.0
    kurtosis = max(float(squares @ squares) / len(squares) / pooled**2, 3)
    added = 0.0
    for arm in arms:
        added += arm.loading.sum() * (pooled - arm.variance) * toward_pooled(effective_number(arm.loading), kurtosis)
    return added


def toward_pooled(units: float, kurtosis: Any) -> Any:
    """The share of the way that an arm's variance is moved, for one kurtosis or an array of them."""
    own_df = 2 * units / (kurtosis - 1)
    return POOLED_DF / (own_df + POOLED_DF)


def _look_normal(arms: list[Units]) -> bool:
    variances = [float(np.mean(arm.residuals**2)) for arm in arms]
    if min(variances) * SPREADS_APART < max(variances):
        return False
    z = np.concatenate([arm.residuals / math.sqrt(variance) for arm, variance in zip(arms, variances, strict=True)])
    squares = z * z
    skewness = float(squares @ z) / len(z)
    excess = max(float(squares @ squares) / len(z) - 3, 0)
    return len(z) / 6 * (skewness**2 + excess**2 / 4) < NOT_NORMAL


def _welch(arms: list[Units]) -> float:
    """From the design alone, as in Bell and McCaffrey, unless the arms' own variances give fewer."""
    sizes = [max(effective_number(arm.loading) - 1, 1) for arm in arms]
    by_design = satterthwaite(*((arm.loading.sum(), df) for arm, df in zip(arms, sizes, strict=True)))
    by_data = satterthwaite(*((arm.loading.sum() * arm.variance, df) for arm, df in zip(arms, sizes, strict=True)))
    return min(by_design, by_data)
