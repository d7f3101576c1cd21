"""Standard errors: classical, heteroskedasticity-robust and cluster-robust."""

import math
from typing import NamedTuple

import numpy as np

from bayesie.effect.arrays import Bools, Floats, Ints
from bayesie.errors import InputError, one_of
from bayesie.regression.bell_mccaffrey import bell_mccaffrey
from bayesie.regression.least_squares import Fit, group_sums

UNCLUSTERED = ("HC2", "HC0", "HC1", "HC3", "classical")
CLUSTERED = ("CR2", "CR0", "CR1")
MIN_CLUSTERS = 4


class Uncertainty(NamedTuple):
    """`errors` has one entry for each cluster, or row, and its squares add up to the variance."""

    se: float
    df: float
    errors: Floats


def variance_kind(se: str | None, clustered: bool) -> str:
    """The variance asked for, or else HC2, or CR2 with clusters."""
    allowed = CLUSTERED if clustered else UNCLUSTERED
    kind = allowed[0] if se is None else one_of("se", se, UNCLUSTERED + CLUSTERED)
    if kind not in allowed:
        cause = "ignores the clusters" if clustered else "needs `cluster`"
        raise InputError(f"se = '{kind}' {cause}. Use one of {', '.join(allowed)}, or change `cluster`.")
    return kind


def count_clusters(clusters: Ints) -> int:
    if (present := int(np.count_nonzero(np.bincount(clusters)))) < MIN_CLUSTERS:
        raise InputError(
            f"There are only {present} clusters, too few to estimate a variance: at least {MIN_CLUSTERS} are "
            "needed. Check that `cluster` names the unit that was assigned."
        )
    return present


def uncertainty(
    fit: Fit, contrast: int | Floats, kind: str, clusters: Ints | None = None, residuals: Floats | None = None
) -> Uncertainty:
    """The standard error of one coefficient or combination.

    With a = the weight of each row in the estimate, e = residuals and h = leverage, HC2 is
    sum(a²e² / (1 - h)) (MacKinnon and White 1985). HC1 and CR1 use Stata's factors, with strata counted in k.
    `residuals` replaces the fit's own, as two-stage least squares needs.
    """
    if fit.df < 1:
        raise InputError(
            f"{fit.n} rows cannot support {fit.n - fit.df} coefficients and a variance. "
            "Use fewer covariates or larger strata."
        )
    direction = fit.direction(contrast)
    e = fit.residuals if residuals is None else residuals
    errors = (fit.basis @ direction) * e
    df = float(fit.df)
    if clusters is not None:
        groups = count_clusters(clusters)
        if kind == "CR2":
            errors, df = bell_mccaffrey(fit, direction, clusters, e)
        else:
            factor = groups / (groups - 1) * (fit.n - 1) / fit.df if kind == "CR1" else 1
            errors = group_sums(errors, clusters) * math.sqrt(factor)
            df = groups - 1.0
    elif kind == "classical":
        errors *= math.sqrt((e @ e) / fit.df * (direction @ direction) / max(errors @ errors, 1e-300))
    elif kind == "HC1":
        errors *= math.sqrt(fit.n / fit.df)
    elif kind != "HC0":
        free = 1 - fit.leverage  # zero for a row alone in its stratum, which has no say in the estimate
        errors /= np.where(free > 1e-10, free, np.inf) ** (0.5 if kind == "HC2" else 1)
    return Uncertainty(math.sqrt(errors @ errors), df, errors)


def mean_uncertainty(influence: Floats, clusters: Ints | None = None) -> Uncertainty:
    """The standard error of an estimate whose error is the mean of `influence`."""
    errors = influence / len(influence)
    if clusters is None:
        return Uncertainty(math.sqrt(errors @ errors), math.inf, errors)
    groups = count_clusters(clusters)
    errors = group_sums(errors, clusters) * math.sqrt(groups / (groups - 1))
    return Uncertainty(math.sqrt(errors @ errors), groups - 1.0, errors)


def effective_number(weights: Floats) -> float:
    """How many equal units would be as informative as these."""
    return float(weights.sum() ** 2 / (weights @ weights))


def require_two_units(units: Ints, clustered: bool, arm: str = "one arm") -> None:
    """Refuse an arm whose rows, or clusters, are all the same one."""
    if not len(units) or units.min() == units.max():
        unit = "cluster" if clustered else "row"
        raise InputError(
            f"The comparison rests on a single {unit} in {arm}, too few {unit}s to estimate a variance. Each arm needs "
            "at least two, in strata that hold both arms."
        )


def comparison_uncertainty(influence: Floats, clusters: Ints | None, treated: Bools, weights: Floats) -> Uncertainty:
    """As `mean_uncertainty`, for a comparison of two arms, either of which may have few clusters.

    As in CR2, each cluster's error is scaled up by its share of its arm, and the degrees of freedom are Welch's.
    """
    if clusters is None:
        return mean_uncertainty(influence)
    groups = count_clusters(clusters)
    size = int(clusters.max()) + 1
    held = np.array([group_sums(weights * rows, clusters, size) for rows in (~treated, treated)])
    for shares in held:
        require_two_units(np.flatnonzero(shares), clustered=True)
    errors = group_sums(influence, clusters) / len(influence)
    errors /= np.sqrt(1 - (held / held.sum(axis=1, keepdims=True)).max(axis=0))
    df = satterthwaite(*((1 / number, number - 1) for number in map(effective_number, held)))
    return Uncertainty(math.sqrt(errors @ errors), min(max(df, 1), groups - 1.0), errors)


def satterthwaite(*parts: tuple[float, float]) -> float:
    """Degrees of freedom of a sum of independent (variance, df) parts."""
    noise = sum(variance**2 / df for variance, df in parts)
    return sum(variance for variance, _ in parts) ** 2 / noise if noise else math.inf
